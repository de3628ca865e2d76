# The Surgical example of the BUGS documentation, with its priors.
title: Deaths after infant cardiac surgery in 12 hospitals
table: ../../data/surgical.csv
credit: "The BUGS examples, volume 1: Surgical, institutional ranking."
columns: {unit: hospital, events: deaths, trials: operations}
better: lower
models: [m1, independent, logit_normal]
priors:
  rate: beta(1, 1)
  intercept: normal(0, 1000)
  sigma_u: precision_gamma(0.001, 0.001)
sampling: {draws: 5000}
ranking: {methods: [exact, umau, umpu], top: 3}
recovery: {replicates: 50}
# Priors this vague simulate tables of all deaths or none, from which calibration learns nothing.
calibration: {at_most: {m1: 0, logit_normal: 0}}
words: {rate: mortality}
