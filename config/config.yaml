# Bundled studies by name, or study files by path. config/README.md describes every key.
studies: [tb_simulated, prevalence_simulated, surgical, sars]

# Searched, with its subfolders, for source files before anything is downloaded.
data_dir: null
