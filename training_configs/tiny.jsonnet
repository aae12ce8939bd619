// For an export of about 200 kB: the linear stage, joined by a network with very short vectors.
local recipes = import 'recipes.libsonnet';

(import 'cnn_dag.jsonnet') + recipes.joined + {
  model+: {
    embedder+: { embedding_dim: 6 },
    embedding_dropout: 0,
    linear_start: 0,
    num_filters: 8,
    filter_widths: [1, 2],
    dropout: 0.1,
    selectors: { words: { type: 'linear' } },
  },
}
