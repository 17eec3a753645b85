"""The preprocessing that this recipe trains with, and writes into its bundles."""

from covfuse.model.bundle.schema import Preprocessing

PREPROCESSING = Preprocessing(aerated_hu=-820, speck_share=0.02, gates_series_once=True)
