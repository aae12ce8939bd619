// BCN on aggregated fragments, at a size that suits a CPU.
local lstm = { type: 'dense_lstm', hidden_size: 32 };

(import 'dag.libsonnet') + {
  model+: {
    type: 'budget_bcn',
    pre_encode_feedforward: { num_layers: 1, hidden_dims: [64], activations: 'relu' },
    encoder: lstm,
    integrator: lstm,
    integrator_dropout: 0.2,
    maxout_dims: [64],
  },
}
