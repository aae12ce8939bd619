// The whole recipe of `allennlp-budget train`: which config suits the data, and all that is changed
// in it. `data` says what the texts are like, and `flags` what the user asked for.
local recipes = import 'recipes.libsonnet';
local has(object, key) = std.objectHas(object, key) && object[key] != null;
local get(object, key, otherwise=null) = if has(object, key) then object[key] else otherwise;
local given(object) = { [key]: object[key] for key in std.objectFields(object) if object[key] != null };

local trainers = ['selector_trainer', 'warm_start_trainer', 'trainer'];
local dropped = ['validation_dataset_reader', 'test_data_path', 'evaluate_on_test'];

local has_classes(data) = data.task != 'regression' && !data.pairs;

// A teacher makes training texts of the unlabelled ones.
local all_rows(data) = data.rows + if has_classes(data) then data.unlabelled else 0;

// Beside the linear stage, the network needs less training.
local joined(rows) = recipes.joined {
  min_batches_per_epoch: std.clamp(std.ceil(rows / 16), 10, 100),
  warm_start_trainer+: { num_epochs: std.max(std.min(super.num_epochs, 2), super.num_epochs - 1) },
};

local usual(data) =
  local rows = all_rows(data);
  (
    if data.pairs then import 'esim_dag.jsonnet'
    // On a small corpus BCN learns its texts by heart, and validates worse than the CNN.
    else if recipes.is_small(rows, data.words) then import 'cnn_dag.jsonnet'
    else import 'bcn_dag.jsonnet'
  ) + recipes.sized_for(rows, data.words) + if has_classes(data) then joined(rows) else {};

// On a few words, a network can afford more of an encoder's vectors, and should move them slowly.
local wider = {
  model+: { embedder+: { embedding_dim: 256 } },
  warm_start_trainer+: { optimizer+: { parameter_groups: [[['^embedder.weight'], { lr: 2e-3, fused: true }]] } },
};

// A few texts are read up to five times in an epoch.
local tuned(data) = (import 'transformer_dag.jsonnet') + {
  min_batches_per_epoch: std.min(super.min_batches_per_epoch, 5 * std.ceil(data.rows / 32)),
};

// A student meets each text several times over, as copies. With so many, an LSTM beats the CNN.
local student(data) =
  local own = data.rows + data.unlabelled;
  local rows = own + std.min(6 * own, std.floor(4e5 / (data.words + 1)));
  (import 'lstm_dag.jsonnet') + recipes.sized_for(rows, data.words) + joined(rows) + recipes.in_context + {
    model+: { embedder+: { embedding_dim: 160 }, encoder+: { hidden_size: 64 }, embedding_dropout: 0.3 } +
            { word_dropout: 0.1 } + if data.words < 20 then { adversarial: 0.4, teacher_weight: 0.5 } else {},
    warm_start_trainer+: { num_epochs: std.max(super.num_epochs, 2), optimizer+: { lr: 2e-3 } },
  };

local with_student(config, data, name) =
  if has_classes(data) then config + recipes.student(student(data), name) else config;

// A config that the user names keeps its own sizes.
local chosen(data, flags, named) =
  if named != null then named
  else if flags.classifier != null then with_student(import 'fine_tuned.jsonnet', data, flags.classifier)
  else if flags.encoder != null && !flags.frozen then with_student(tuned(data), data, flags.encoder)
  else usual(data) + if flags.frozen && data.words < 20 then wider else {};

// Long texts are cut so that encoding all of them takes minutes.
local taught(config, data, flags) =
  if flags.frozen then
    config + recipes.frozen(flags.encoder, max_pieces=std.clamp(std.floor(1.5e6 / all_rows(data)), 64, 256))
  else if data.unlabelled == 0 || !has(config.model, 'embedder') then config
  else config {
    vectors: get(config, 'vectors', { type: 'corpus' }),
    [if has_classes(data) && has(config.model, 'linear_stage') then 'teacher']:
      get(config, 'teacher', { type: 'linear' }),
  };

// Whatever format the config was written for, the data comes as JSON Lines.
local reader(own, data) =
  local ours = { type: 'labelled_texts', task: data.task };
  if std.member(['all_fragments', 'sampled_fragments'], get(own, 'type')) then own { base_reader: ours } else ours;

local transformer(config, data, flags) =
  local type = get(config.model, 'type');
  if type == 'budget_transformer' then { model+: given({ model_name: flags.encoder, pairs: data.pairs }) }
  else if type == 'budget_fine_tuned' then {
    labels_from_model: !data.is_labelled,
    model+: given({ model_name: flags.classifier, pairs: data.pairs, labels: flags.labels }),
  }
  else {};

function(data, flags, named=null)
  local config = taught(chosen(data, flags, named), data, flags);
  local metric = std.toString(get(config.trainer, 'validation_metric', ''));
  local suits = (std.length(std.findSubstr('mse', metric)) > 0) == (data.metric == 'mse');

  if get(config, 'type') != 'data_aggregation' then
    error 'its "type" must be "data_aggregation", as in the shipped configs'
  else { [key]: config[key] for key in std.objectFields(config) if !std.member(dropped, key) } + {
    [key]+: { checkpointer: { type: 'atomic', save_every_num_seconds: 60 } + get(config[key], 'checkpointer', {}) }
    for key in trainers
    if has(config, key)
  } + {
    random_seed: flags.seed,
    numpy_seed: flags.seed,
    pytorch_seed: flags.seed,
    dataset_reader: reader(config.dataset_reader, data),
    trainer+: {
      cuda_device: flags.cuda_device,
      [if !suits then 'validation_metric']: data.sign + 'mean_' + data.metric,
    },
  } + given({ vectors: flags.vectors }) + transformer(config, data, flags)
