// M4: M3 with a precision for each unit, log phi_c ~ normal(log phi + G delta + lambda u_c, tau).
// G holds the units' group contrasts, and has no columns unless the precision varies by group.
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
  #include functions/units.stan
}
data {
  #include blocks/rows.stan
  #include blocks/units.stan
  #include blocks/precisions.stan
  matrix[C, K - P - 4] G;
  // How the log of unit_weight, and unit_target, move with the unit's log precision.
  vector[C] weight_slope;
  vector[C] target_slope;
}
transformed data {
  vector[N] others = trials - events;
}
parameters {
  vector[K] raw;
  vector[C] z;
  vector[C] z_phi;
}
transformed parameters {
  vector[K] theta = centre + root * raw;  // beta, log phi, log sigma_u, lambda, log tau, delta
  vector[C] u;
  vector[C] log_phi_unit;
  {
    real lambda = theta[P + 3];
    real tau2 = exp(2 * theta[P + 4]);
    real sigma_precision = exp(-2 * theta[P + 2]);
    vector[C] residual = unit_target - unit_x * theta[1:P];
    vector[C] spread = inv(unit_weight + rep_vector(sigma_precision, C));
    vector[C] guess = spread .* unit_weight .* residual;  // of u
    vector[C] expected = G * tail(theta, K - P - 4) + lambda * guess;
    real early = early_slope(lambda, tau2);
    vector[C] offsets = precision_offsets_jacobian(phi_stretch .* z_phi, expected, tau2 + square(early) * spread,
                                                   phi_weight, phi_pull, theta[P + 1]);
    vector[C] moved = theta[P + 1] + offsets - pilot_log_phi;
    // Both level off as the precision grows, since the rows then become binomial.
    vector[C] weight = unit_weight ./ ((1 - weight_slope) + weight_slope .* exp(-moved));
    vector[C] drift = 2 * target_slope .* (log2() - log1p_exp(-moved));
    u = unit_effects_jacobian(z, weight + (sigma_precision + square(early) / tau2),
                              weight .* (residual + drift) + early / tau2 * (offsets - expected + early * guess),
                              members, group);
    log_phi_unit = theta[P + 1] + offsets + (lambda - early) * (u - guess);
  }
}
model {
  target += log_prior(theta, prior);
  target += unit_prior(u, theta[P + 2], R);
  target += precision_prior(log_phi_unit - theta[P + 1] - G * tail(theta, K - P - 4), u, theta[P + 3], theta[P + 4]);
  target += unit_beta_binomial_kernel(events, others, trials, X * theta[1:P] + u[unit], log_phi_unit, unit,
                                      unit_rows);
}
