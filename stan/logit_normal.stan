// Logit-normal: events ~ binomial(trials, inv_logit(X beta + u)), with u ~ normal(0, sigma_u).
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
  #include functions/units.stan
}
data {
  #include blocks/rows.stan
  #include blocks/units.stan
}
parameters {
  vector[K] raw;
  vector[C] z;
}
transformed parameters {
  vector[K] theta = centre + root * raw;  // beta, log sigma_u
  vector[C] u = unit_effects_jacobian(z, unit_weight + rep_vector(exp(-2 * theta[P + 1]), C),
                                      unit_weight .* (unit_target - unit_x * theta[1:P]), members, group);
}
model {
  target += log_prior(theta, prior);
  target += unit_prior(u, theta[P + 1], R);
  target += binomial_kernel(events, trials, X * theta[1:P] + u[unit]);
}
