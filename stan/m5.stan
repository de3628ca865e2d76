// M5: M4 with a path over time for each unit, added to the logit of its mean:
//   path[c, t] ~ normal(rho path[c, t - 1], omega (phi_c / phi)^(-1/2) exp(kappa shock[c, t])),
// with standard normal shocks, so that most steps are small and a few are jumps. Successive shocks are correlated, so
// calm and turbulent spells last a while. The first period's scale is larger by (1 - rho^2)^(-1/2).
// Paths run over every period, observed or not, and are stored period by period.
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
  #include functions/units.stan
}
data {
  #include blocks/rows.stan
  #include blocks/units.stan
  #include blocks/precisions.stan
  matrix[C, K - P - 7] G;
  int<lower=1> T;
  real<lower=0, upper=1> shock_correlation;
  array[N] int<lower=1, upper=C * T> cell;
  // The pilot's view of each cell: its row puts the linear predictor near cell_target, with precision cell_weight
  // (zero with no row), whose log moves with the unit's log precision by cell_slope.
  array[C * T] int<lower=1, upper=N> cell_row;
  matrix<lower=0>[C, T] cell_weight;
  matrix[C, T] cell_target;
  matrix[C, T] cell_slope;
}
transformed data {
  vector[N] others = trials - events;
  vector[T] ones = rep_vector(1, T);
}
parameters {
  vector[K] raw;
  vector[C] z;
  vector[C] z_phi;
  matrix[C, T] z_path;
  matrix[C, T] z_shock;
}
transformed parameters {
  // beta, log phi, log sigma_u, lambda, log tau, logit rho, log omega, log kappa, delta
  vector[K] theta = centre + root * raw;
  vector[C] u;
  vector[C] log_phi_unit;
  matrix[C, T] path;
  vector[C] last_shock;
  real log_density;
  {
    real lambda = theta[P + 3];
    real tau2 = exp(2 * theta[P + 4]);
    real sigma_precision = exp(-2 * theta[P + 2]);
    real rho = inv_logit(theta[P + 5]);
    vector[N] fixed = X * theta[1:P];
    vector[C] by_group = G * tail(theta, K - P - 7);
    real early = early_slope(lambda, tau2);
    // A unit's path tells of its offset even where phi is too large to matter, so the pilot's view ignores phi.
    vector[C] offsets = precision_offsets_jacobian(phi_stretch .* z_phi, by_group,
                                                   rep_vector(tau2 + square(early) / sigma_precision, C),
                                                   phi_weight, phi_pull, centre[P + 1]);

    matrix[C, T] shock;
    last_shock = z_shock[:, 1];
    shock[:, 1] = last_shock;
    for (t in 2:T) {
      last_shock = shock_correlation * last_shock + sqrt(1 - square(shock_correlation)) * z_shock[:, t];
      shock[:, t] = last_shock;
    }

    // The precision of each step, provisional until u is known.
    matrix[C, T] log_q = rep_matrix(offsets - 2 * theta[P + 6], T) - 2 * exp(theta[P + 7]) * shock;
    log_q[:, 1] = log_q[:, 1] + log1m(square(rho));
    matrix[C, T] q = exp(log_q);

    // Were the pilot's view exact, a unit's path would be normal with a tridiagonal precision. Factor it from the
    // last period back. `signal` and `level` carry the rows' pull and the unit effect's share in it.
    vector[C] looser = exp(pilot_log_phi - theta[P + 1] - offsets);
    matrix[C, T] weight = cell_weight ./ ((1 - cell_slope) + diag_pre_multiply(looser, cell_slope));
    matrix[C, T] pull = weight .* (cell_target - to_matrix(fixed[cell_row], C, T));
    matrix[C, T] knowledge;
    matrix[C, T] signal;
    matrix[C, T] level;
    vector[C] later = rep_vector(0, C);
    vector[C] later_signal = rep_vector(0, C);
    vector[C] later_level = rep_vector(0, C);
    for (back in 0:(T - 1)) {
      int t = T - back;
      vector[C] known = weight[:, t] + later;
      vector[C] carried = rho * (q[:, t] ./ (known + q[:, t]));
      vector[C] s = pull[:, t] + later_signal;
      vector[C] l = weight[:, t] + later_level;
      knowledge[:, t] = known;
      signal[:, t] = s;
      level[:, t] = l;
      later = rho * (carried .* known);
      later_signal = carried .* s;
      later_level = carried .* l;
    }
    matrix[C, T] share = level ./ (knowledge + q);
    u = unit_effects_jacobian(z, (weight - share .* level) * ones + (sigma_precision + square(early) / tau2),
                              (pull - share .* signal) * ones + early / tau2 * (offsets - by_group), members, group);
    vector[C] late = (lambda - early) * u;
    log_phi_unit = theta[P + 1] + offsets + late;
    q = diag_pre_multiply(exp(late), q);

    matrix[C, T] variances = inv(knowledge + q);
    matrix[C, T] fresh = variances .* (signal - diag_pre_multiply(u, level)) + sqrt(variances) .* z_path;
    matrix[C, T] kept = q .* variances;
    vector[C] expected = rep_vector(0, C);
    real squares = 0;
    for (t in 1:T) {
      vector[C] now = fresh[:, t] + kept[:, t] .* expected;
      squares += dot_product(q[:, t], square(now - expected));
      path[:, t] = now;
      expected = rho * now;
    }

    log_density = 0.5 * sum(log(kept)) - 0.5 * squares  // the path's prior and its Jacobian
                  + precision_prior(offsets + late - by_group, u, lambda, theta[P + 4])
                  + unit_beta_binomial_kernel(events, others, trials, fixed + u[unit] + to_vector(path)[cell],
                                              log_phi_unit, unit, unit_rows);
  }
}
model {
  target += log_prior(theta, prior);
  target += unit_prior(u, theta[P + 2], R);
  target += -0.5 * dot_self(to_vector(z_shock));
  target += log_density;
}
