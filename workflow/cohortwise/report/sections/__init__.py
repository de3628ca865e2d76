"""Each module has `build(section, results)`, which writes one section from the tables of a study."""
