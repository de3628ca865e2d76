// The pilot's view of each unit's log precision: its value, and its likelihood as a weight and a pull.
vector[C] pilot_log_phi;
vector<lower=0>[C] phi_weight;
vector[C] phi_pull;
// Above 1 where the posterior is wider than the prior, as when a unit may be either very good or very erratic.
vector<lower=1>[C] phi_stretch;
vector<lower=0>[C] unit_rows;
