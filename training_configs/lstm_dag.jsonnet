// A BiLSTM on aggregated fragments.
(import 'dag.libsonnet') + {
  model+: {
    type: 'budget_lstm',
    encoder: { type: 'dense_lstm', hidden_size: 64 },
    dropout: 0.2,
  },
}
