// Learns only a selector, for a Hugging Face classifier that is already trained.
(import 'transformer.libsonnet') + {
  learning_rate:: 2e-5,
  model+: {
    type: 'budget_fine_tuned',
    model_name: 'distilbert/distilbert-base-uncased-finetuned-sst-2-english',
    // A classifier that never saw fragments reads whole sentences better than scattered words.
    unit: 'sentence',
  },
  // The texts get the model's own labels. With false, they need labels that match the model's.
  labels_from_model: true,
  warm_start_trainer:: null,
  // With 1 or more, the classifier is also fine-tuned on fragments.
  trainer+: { num_epochs: 0 },
}
