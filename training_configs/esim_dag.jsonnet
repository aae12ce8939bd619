// ESIM on aggregated fragments of sentence pairs.
local esim = import 'esim.libsonnet';

(import 'dag.libsonnet') + {
  train_data_path: esim.train_data_path,
  validation_data_path: esim.validation_data_path,
  data_loader: esim.data_loader,
  model+: { word_dropout: 0.05 } + {
    [key]: esim.model[key]
    for key in ['type', 'initializer', 'embedding_dropout', 'encoder', 'inference_encoder', 'hidden_dim', 'dropout']
  },
}
