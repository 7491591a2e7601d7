"""From a bundle and a site's quiet recordings to a bundle for that site, without TensorFlow."""
