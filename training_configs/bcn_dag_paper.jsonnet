// The paper's model size and budgets, on Algorithm 1's full union of fragments. It needs a GPU.
local lstm = { type: 'dense_lstm', hidden_size: 300 };

(import 'bcn_dag.jsonnet') + {
  dataset_reader+: { type: 'all_fragments', budgets: [0.5, 0.6, 0.7, 0.8, 0.9, 1.0] },
  model+: {
    embedder+: { embedding_dim: 300 },
    pre_encode_feedforward+: { hidden_dims: [300], dropout: 0.25 },
    encoder: lstm,
    integrator: lstm,
    integrator_dropout: 0.1,
    maxout_dims: [1200, 600],
    maxout_dropout: [0.2, 0.3],
  },
}
