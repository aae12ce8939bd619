// A frozen encoder teaches a CNN and the linear stage. Give it texts with `unlabelled_data_path`.
local recipes = import 'recipes.libsonnet';

(import 'cnn_dag.jsonnet') + recipes.without_we + recipes.frozen('sentence-transformers/all-MiniLM-L6-v2')
