# Hung (2020), Binomial ranking with SARS data.
title: Case fatality of SARS in 31 regions, 2002-2003
table: ../../data/sars.csv
credit: Probable SARS cases and deaths by region, as tabulated by Kenneth Hung (2020) from Wikipedia.
columns: {unit: region, events: deaths, trials: cases}
better: lower
models: [m1, independent, logit_normal]
ranking: {methods: [exact, umau, umpu], top: 5}
recovery: {replicates: 50}
words: {rate: case fatality}
