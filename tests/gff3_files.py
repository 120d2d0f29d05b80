"""A gene model of chromosome 20 as the GFF3 file that `bcftools csq` reads."""


def write_gff3(model, path):
    lines = []
    for gene, parts in model.coding.groupby("gene"):
        strand, about = parts["strand"].iloc[0], "biotype=protein_coding"
        extent = parts["start"].min(), parts["end"].max()
        lines.append(("gene", *extent, strand, ".", f"ID=gene:{gene};Name={gene};{about}"))
        for number, own in parts.groupby("transcript"):
            name, extent = f"transcript:{number}", (own["start"].min(), own["end"].max())
            lines.append(("mRNA", *extent, strand, ".", f"ID={name};Parent=gene:{gene};{about}"))
            done = 0
            for start, end in own[["start", "end"]].to_numpy()[:: -1 if strand == "-" else 1]:
                lines.append(("exon", start, end, strand, ".", f"Parent={name}"))
                lines.append(("CDS", start, end, strand, -done % 3, f"Parent={name}"))
                done += end - start
    path.write_text(
        "".join(f"20\t.\t{k}\t{s + 1}\t{e}\t.\t{d}\t{p}\t{a}\n" for k, s, e, d, p, a in lines)
    )
