# Feili (2026), Bayesian modelling of cross-country TB treatment success, and the extensions that it names.
title: TB treatment success across countries
adapter: who_tb
sources: {outcomes: who_outcomes, burden: who_burden}
credit: >-
  World Health Organization, Global Tuberculosis Programme, from data that countries report. WHO allows use for
  public health purposes with attribution to WHO and the reporting countries.
published: ../published/tb_treatment.yaml

columns: {unit: iso3, label: country, events: newrel_succ, trials: newrel_coh, group: g_whoregion, time: year}
predictors: [year, e_inc_100k, e_mort_100k, c_cdr]
periods: {first: 2012, last: 2023}
where: {rel_with_new_flg: 1}
min_trials: 50
better: higher

models: [m1, m2, m3, m4, m5]
centre_groups: true
priors:
  intercept: normal(0, 2.5)
  coefficients: normal(0, 2.5)
  sigma_u: half_normal(1)
# The published prior all but rules out the precisions of M4 and M5, in the hundreds and thousands.
priors_by_model:
  m2: {phi: "gamma(2, 0.1)"}
  m3: {phi: "gamma(2, 0.1)"}
  m4: {phi: "gamma(2, 0.002)"}
  m5: {phi: "gamma(2, 0.002)"}

checks: {tail_rate: 0.70}
ranking: {top: 10}
recovery: {replicates: 200, at_most: {m4: 40, m5: 10}}
# These priors simulate rates so extreme that one such replicate of M4 or M5 can take minutes.
calibration: {at_most: {m4: 0, m5: 0}}
forecast: {horizon: 2, origins: 2, unit_folds: 2}
sensitivity:
  models: [m3]
  arms:
    all_cohorts: {min_trials: 1}
    tb_hiv: {predictors: [year, e_inc_100k, e_mort_100k, c_cdr, e_tbhiv_prct]}
    post_2021_definitions: {where: {used_2021_defs_flg: 1}}
    phi_prior: {priors_by_model: {m2: {phi: "gamma(1, 0.1)"}, m3: {phi: "gamma(1, 0.1)"}}}
    sigma_u_prior: {priors: {sigma_u: "half_normal(2.5)"}}
    no_centring: {centre_groups: false}

words:
  unit: country
  units: countries
  events: successes
  trials: patients
  rate: treatment success
  group: WHO region
  period: year
labels:
  year: Year
  e_inc_100k: Incidence
  e_mort_100k: Mortality
  c_cdr: Case detection
  e_tbhiv_prct: TB-HIV share
