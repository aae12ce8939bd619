// A gated recurrence on aggregated fragments. A prediction multiplies no matrix for a word.
(import 'dag.libsonnet') + {
  model+: {
    type: 'budget_gated',
    hidden_size: 64,
    dropout: 0.3,
  },
}
