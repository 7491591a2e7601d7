"""From a corpus to a bundle. The only place that imports TensorFlow."""
