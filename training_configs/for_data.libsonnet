// The whole recipe of `allennlp-budget train`: which config suits the data, and all that is changed
// in it. `data` says what the texts are like, and `flags` what the user asked for.
local recipes = import 'recipes.libsonnet';
local has(object, key) = std.objectHas(object, key) && object[key] != null;
local get(object, key, otherwise=null) = if has(object, key) then object[key] else otherwise;
local given(object) = { [key]: object[key] for key in std.objectFields(object) if object[key] != null };

local trainers = ['selector_trainer', 'warm_start_trainer', 'trainer'];
local dropped = ['validation_dataset_reader', 'test_data_path', 'evaluate_on_test'];

// A config that the user names keeps its own sizes.
local chosen(data, flags, named) =
  if named != null then named
  else if flags.classifier != null then import 'fine_tuned.jsonnet'
  else if flags.encoder != null then import 'transformer_dag.jsonnet'
  else (
    if data.pairs then import 'esim_dag.jsonnet'
    // On a small corpus BCN learns its texts by heart, and validates worse than the CNN.
    else if recipes.is_small(data.rows, data.words) then import 'cnn_dag.jsonnet'
    else import 'bcn_dag.jsonnet'
  ) + recipes.sized_for(data.rows, data.words);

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
  local config = chosen(data, flags, named);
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
