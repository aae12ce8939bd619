// A gated recurrence on aggregated fragments. A prediction multiplies no matrix for a word.
(import 'dag.libsonnet') + (import 'recipes.libsonnet').lazy_adam + {
  model+: {
    type: 'budget_gated',
    embedder+: { embedding_dim: 128 },
    embedding_dropout: 0.3,
    hidden_size: 64,
    dropout: 0.3,
  },
}
