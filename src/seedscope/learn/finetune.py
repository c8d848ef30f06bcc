"""The two names that the first release's manual imports from here."""

from seedscope.train.finetune import TrainingOptions, fine_tune

__all__ = ["TrainingOptions", "fine_tune"]
