// Four models in one program, since compiling each would take far longer than most fits:
//   M1            events ~ binomial(trials, inv_logit(X beta))
//   M2            events ~ beta-binomial(trials, mean inv_logit(X beta), precision phi)
//   M3            M2 with u ~ normal(0, sigma_u) added to X beta
//   logit-normal  M1 with the same u
// C is zero where there are no unit effects.
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
  #include functions/units.stan
}
data {
  #include blocks/rows.stan
  #include blocks/units.stan
  int<lower=0, upper=1> overdispersed;
}
transformed data {
  vector[N] others = trials - events;
  vector[20] series;
  if (overdispersed) {
    series = precision_series(trials, centre[P + 1]);
  }
}
parameters {
  vector[K] raw;
  vector[C] z;
}
transformed parameters {
  vector[K] theta = centre + root * raw;  // beta, then log phi and log sigma_u where the model has them
  vector[C] u;
  if (C > 0) {
    u = unit_effects_jacobian(z, unit_weight + rep_vector(exp(-2 * theta[K]), C),
                              unit_weight .* (unit_target - unit_x * theta[1:P]), members, group);
  }
}
model {
  vector[N] eta = X * theta[1:P];
  target += log_prior(theta, prior);
  if (C > 0) {
    target += unit_prior(u, theta[K], R);
    eta = eta + u[unit];
  }
  if (overdispersed) {
    target += beta_binomial_kernel(events, others, trials, eta, theta[P + 1], series, centre[P + 1]);
  } else {
    target += binomial_kernel(events, trials, eta);
  }
}
