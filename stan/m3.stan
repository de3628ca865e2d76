// M3: events ~ beta-binomial(trials, mean inv_logit(X beta + u), precision phi), with u ~ normal(0, sigma_u).
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
  #include functions/units.stan
}
data {
  #include blocks/rows.stan
  #include blocks/units.stan
}
transformed data {
  vector[N] others = trials - events;
  vector[20] series = precision_series(trials, centre[P + 1]);
}
parameters {
  vector[K] raw;
  vector[C] z;
}
transformed parameters {
  vector[K] theta = centre + root * raw;  // beta, log phi, log sigma_u
  vector[C] u = unit_effects_jacobian(z, unit_weight + rep_vector(exp(-2 * theta[P + 2]), C),
                                      unit_weight .* (unit_target - unit_x * theta[1:P]), members, group);
}
model {
  target += log_prior(theta, prior);
  target += unit_prior(u, theta[P + 2], R);
  target += beta_binomial_kernel(events, others, trials, X * theta[1:P] + u[unit], theta[P + 1], series,
                                 centre[P + 1]);
}
