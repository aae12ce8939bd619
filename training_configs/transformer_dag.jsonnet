// Fine-tunes a Hugging Face encoder: an epoch on whole texts, then one on aggregated fragments.
(import 'transformer.libsonnet') + {
  model+: { type: 'budget_transformer', model_name: 'sentence-transformers/all-MiniLM-L6-v2' },
}
