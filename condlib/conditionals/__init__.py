"""Part I: predicting how strongly people endorse conditional inferences."""
