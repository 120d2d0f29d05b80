"""What the Snakefiles, their jobs and `readtrend run` need. No statistics live here."""
