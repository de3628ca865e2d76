// The rows of the table.
int<lower=1> N;
int<lower=1> P;
matrix[N, P] X;
vector<lower=0>[N] events;
vector<lower=0>[N] trials;

// The K global parameters, unconstrained: P coefficients, then the model's own. They are sampled as
// centre + root * raw, with the centre and the root of the covariance from a pilot.
int<lower=P> K;
vector[K] centre;
matrix[K, K] root;
matrix[K, 6] prior;
