"""Which parts of an image a model's answer rests on, as SHAP values of superpixels."""
