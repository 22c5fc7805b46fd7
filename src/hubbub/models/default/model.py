"""The default classifier, step by step."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from hubbub.errors import HubbubError
from hubbub.models.accurate import AccurateScorer
from hubbub.models.default.calibration import Calibration
from hubbub.models.default.codebook import codebook_weights
from hubbub.models.default.folds import Folds, deal_folds
from hubbub.models.default.likelihoods import likelihood_of
from hubbub.models.default.members import Member, fit_ridge, fit_svm, has_enough_for_nbsvm
from hubbub.models.default.self_training import self_train, self_training_share
from hubbub.models.fit import OutOfFold, Study
from hubbub.models.lesson import Lesson
from hubbub.models.pool import Pool
from hubbub.models.predictor import TextPredictor
from hubbub.models.scorer import Scorer
from hubbub.models.tables import PieceTable, Table
from hubbub.text.column import as_texts
from hubbub.text.corpus import Corpus

if TYPE_CHECKING:
    from hubbub.models.streams import Shards

# The encoder reads enough posts to make this share of its changes, and at most this share of all.
COVERED, MOST_READ = 0.98, 0.45
FEWEST_POSTS = 200


class DefaultMethod:
    title = "Hubbub's default classifier"
    uses_encoder = uses_unlabelled = uses_definitions = slows_with_labels = True

    def __init__(self, name: str) -> None:
        method, _, parameters = name.partition(":")
        if parameters:
            raise HubbubError(
                f"The {method} method has no parameters, so leave out {parameters!r}."
            )

    def pool_of(
        self,
        texts: pa.LargeStringArray,
        lesson: Lesson,
        seed: int,
        corpus: Corpus | None = None,
        shards: "Shards | None" = None,
    ) -> Pool:
        if shards is not None:  # The model studies only a sample, so one of the shards will do.
            from hubbub.models.streams import sample_texts

            texts, corpus = pa.concat_arrays([texts, as_texts(sample_texts(shards, seed))]), None
        return Pool(texts, seed, corpus, favoured=lesson.rows)

    def fit(self, study: Study, lesson: Lesson) -> "DefaultFit":
        return fit_default(study, lesson)


def fit_default(study: Study, lesson: Lesson, *, try_all_folds: bool = False) -> "DefaultFit":
    """A function of the study and the lesson alone, not of the lesson's order."""
    space, lesson = study.space(), lesson.in_order()
    folds = deal_folds(space.pool, lesson, try_all=try_all_folds)
    posts = space.pool.corpus.take(lesson.rows).compacted()
    codebook = codebook_weights(space, lesson, study.store)
    reader = study.store if study.accurate else None
    members = [fit_ridge(space, lesson, posts, codebook, folds, reader)]
    if has_enough_for_nbsvm(lesson, posts):
        members.append(fit_svm(space, lesson, posts, folds))
    judge = _Judge(lesson, folds, is_unlabelled=~np.isin(space.pool.sample, lesson.rows))
    return DefaultFit(study, posts, members, judge)


@dataclass(frozen=True)
class _Judge:
    """What any members' scores are calibrated on: the held-out labels, and the unlabelled posts."""

    lesson: Lesson
    folds: Folds
    is_unlabelled: np.ndarray  # Of the sample.

    def calibrate(self, samples: list[np.ndarray], out_of_fold: list[np.ndarray]) -> Calibration:
        unlabelled = np.array(samples)[:, self.is_unlabelled]
        labels = self.lesson.labels[self.folds.is_held_out]
        likelihood = likelihood_of(self.lesson)
        return likelihood.calibrate(unlabelled, np.array(out_of_fold), labels, self.lesson)

    def unseen(self, samples: list[np.ndarray], out_of_fold: list[np.ndarray]) -> np.ndarray:
        """(members, posts, classes), for the posts whose labels the scores never saw."""
        return np.concatenate([np.array(samples)[:, self.is_unlabelled], out_of_fold], axis=1)


class DefaultFit:
    """The next questions come from what the labels alone say, and that is all that a round fits.

    For a predictor, the ridge is then self-trained, and the members are calibrated for each speed:
    as the encoder reads posts, and as it is imitated.
    """

    def __init__(self, study: Study, posts: Corpus, members: list[Member], judge: _Judge) -> None:
        self._study, self._space, self._posts = study, study.space(), posts
        self._supervised, self._judge, self._lesson = members, judge, judge.lesson
        scores = _read_scores(members)
        self._supervised_calibration = calibration = judge.calibrate(*scores)
        self.sample_scores, checked = (calibration.combine(np.array(each)) for each in scores)
        held_out = judge.lesson.of_posts(judge.folds.is_held_out)
        self.out_of_fold = OutOfFold(held_out.rows, held_out.labels, checked)

    @cached_property
    def asker(self) -> Scorer:
        return self._scorer(self._supervised, self._supervised_calibration, imitating=True)

    @cached_property
    def scorer(self) -> Scorer:
        return self._scorer(self._members, self._fast_calibration, imitating=True)

    @cached_property
    def predictor(self) -> TextPredictor:
        if not self._study.accurate:
            return self.scorer
        ridge, scale = self._members[0].weights, self._calibration.scales[0]
        assert ridge is not None
        return AccurateScorer(
            self.scorer,
            self._scorer(self._members, self._calibration, imitating=False),
            self._space.head(ridge.meaning * scale),
            self._least_margin(),
            self._study.store,
        )

    @cached_property
    def _members(self) -> list[Member]:
        (ridge, *others), unlabelled = self._supervised, int(self._judge.is_unlabelled.sum())
        if share := self_training_share(self._space, len(self._lesson.rows), unlabelled):
            ridge = self_train(self._space, self._lesson, ridge, self.sample_scores, share)
        return [ridge, *others]

    @cached_property
    def _calibration(self) -> Calibration:
        return self._judge.calibrate(*_read_scores(self._members))

    @cached_property
    def _imitated(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        samples = [each.imitated_sample(self._space) for each in self._members]
        return samples, [each.imitated_out_of_fold for each in self._members]

    @cached_property
    def _fast_calibration(self) -> Calibration:
        return self._judge.calibrate(*self._imitated)

    def _scorer(
        self, members: list[Member], calibration: Calibration, *, imitating: bool
    ) -> Scorer:
        """The members as tables. Unless they are `imitating`, meaning is left to the encoder."""
        tables: list[Table | PieceTable] = []
        bias = calibration.offsets
        for member, scale in zip(members, calibration.scales, strict=True):
            if member.weights is not None:
                weights = member.weights.scaled(scale)
                weights = weights if imitating else replace(weights, meaning=0 * weights.meaning)
                folded, folded_bias = self._space.as_tables(weights, self._posts)
                tables, bias = tables + folded, bias + folded_bias
            if scale.any() and len(member.table.ngrams):
                tables.append(replace(member.table, weights=member.table.weights * scale))
            bias = bias + scale * member.bias
        about = {"method": "default", "seed": self._space.pool.seed, **self._study.about}
        return Scorer(self._lesson.classes, tables, bias, about, self._lesson.multilabel)

    def _least_margin(self) -> float:
        """The fast margin that covers nearly all the posts whose class reading would change."""
        link = self._lesson.link
        fast = self._fast_calibration.combine(self._judge.unseen(*self._imitated))
        read = self._calibration.combine(self._judge.unseen(*_read_scores(self._members)))
        is_changed = (link.members(fast) != link.members(read)).any(axis=1)
        gaps = link.margins(fast)
        if len(gaps) < FEWEST_POSTS:  # Too few to go by, so every post is read.
            return float(np.finfo(np.float32).max)
        affordable = np.quantile(gaps, MOST_READ)
        covering = np.quantile(gaps[is_changed], COVERED) if is_changed.any() else affordable
        return float(min(covering, affordable))


def _read_scores(members: list[Member]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    return [each.sample for each in members], [each.out_of_fold for each in members]
