"""Draw the results as one offline page."""
