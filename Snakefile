include: "workflow/Snakefile"


# An included file loses its default target, so it is repeated here.
rule default:
    default_target: True
    input:
        rules.all.input,
