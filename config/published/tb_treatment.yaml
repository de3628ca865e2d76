# Figures printed in the publication, which the report sets beside its own. Nothing is computed from them.
citation: "Feili A (2026). Bayesian modelling of cross-country TB treatment success. Sapienza University of Rome."
attrition: [5130, 2580, 2138, 2138, 2094, 2071, 1862]
dic: {m1: 2666301.18, m2: 27160.54, m3: 24940.05}
ppc:
  m1: {mean_rate: 1.000, pooled_rate: 0.498, variance: 0.000, tail_count: 0.000, within_group_variance: 0.000, within_group_variance_weighted: 0.000}
  m2: {mean_rate: 0.022, pooled_rate: 0.005, variance: 0.000, tail_count: 1.000, within_group_variance: 0.060, within_group_variance_weighted: 0.000}
  m3: {mean_rate: 0.061, pooled_rate: 0.321, variance: 0.042, tail_count: 1.000, within_group_variance: 0.004, within_group_variance_weighted: 0.019}
posterior:  # mean, lower, upper
  m3:
    intercept: [1.768, 1.702, 1.835]
    year: [-0.012, -0.032, 0.009]
    e_inc_100k: [0.283, 0.180, 0.385]
    e_mort_100k: [-0.387, -0.473, -0.300]
    c_cdr: [0.024, -0.022, 0.070]
    g_whoregion[AMR]: [-0.652, -0.756, -0.546]
    g_whoregion[EMR]: [-0.152, -0.245, -0.058]
    g_whoregion[EUR]: [-0.741, -0.853, -0.629]
    g_whoregion[SEA]: [0.062, -0.043, 0.168]
    g_whoregion[WPR]: [-0.303, -0.397, -0.209]
    phi: [42.861, 39.621, 46.258]
    sigma_u: [0.717, 0.639, 0.804]
