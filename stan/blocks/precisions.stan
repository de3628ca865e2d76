// The pilot's view of each unit's log precision: its value, and its likelihood as a weight and a pull.
vector[C] pilot_log_phi;
vector<lower=0>[C] phi_weight;
vector[C] phi_pull;
vector<lower=0>[C] unit_rows;
