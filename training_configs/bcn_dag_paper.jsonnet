// The paper's own recipe and model size, from GloVe. It needs a GPU.
local recipes = import 'recipes.libsonnet';
local lstm = { type: 'dense_lstm', hidden_size: 300 };

(import 'bcn_dag.jsonnet') + recipes.algorithm_1 + {
  vectors: '(https://nlp.stanford.edu/data/glove.6B.zip)#glove.6B.300d.txt',
  trainer+: { optimizer+: { lr: 1e-3, parameter_groups: [] } },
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
