"""What other tools call the things that a config names. Only suggestions and `init` use these."""

# By role, the most telling first.
COLUMNS = {
    "id": ("item_id", "sample_id", "example_id", "question_id", "doc_id", "uid", "uuid"),
    "domain": ("slice", "subset", "subject", "category", "group", "segment", "language", "dataset"),
    "capability": ("task", "skill"),
    "label": (
        "y_true",
        "target",
        "gold",
        "gold_label",
        "true_label",
        "ground_truth",
        "truth",
        "expected",
        "reference",
        "actual",
    ),
    "prediction": (
        "y_pred",
        "pred",
        "predicted",
        "pred_label",
        "predicted_label",
        "predicted_class",
        "output",
        "response",
    ),
    "correct": ("is_correct", "passed", "pass", "success"),
}
_METRICS_AND_KEYS = {
    "accuracy": ("acc", "accuracy_score", "subset_accuracy"),
    "auroc": ("auc", "roc_auc", "roc_auc_score", "auc_roc", "roc"),
    "auprc": ("ap", "average_precision", "average_precision_score", "pr_auc", "auc_pr"),
    "nll": ("log_loss", "logloss", "neg_log_loss", "cross_entropy"),
    "brier": ("brier_score", "brier_score_loss"),
    "ece": ("calibration_error", "expected_calibration_error"),
    "f1": ("f1_score", "f_score", "f_measure"),
    "macro_f1": ("f1_macro",),
    "fbeta": ("fbeta_score", "f2"),
    "precision": ("precision_score", "ppv"),
    "recall": ("recall_score", "sensitivity", "tpr"),
    "fpr": ("false_positive_rate",),
    "fnr": ("false_negative_rate", "miss_rate"),
    "mae": ("mean_absolute_error", "l1"),
    "rmse": ("root_mean_squared_error", "mean_squared_error", "mse"),
    "iou": ("jaccard", "jaccard_score"),
    "exact_match": ("em",),
    "mean": ("avg", "average"),
    "quantile": ("percentile", "median", "p50", "p90", "p95", "p99"),
    "mcc": ("matthews_corrcoef", "matthews"),
    "balanced_accuracy": ("balanced_accuracy_score", "macro_recall"),
    "top_k_accuracy": ("top_k_accuracy_score", "top_k", "top5"),
    "r2": ("r2_score", "r_squared"),
    "mape": ("mean_absolute_percentage_error",),
    "wer": ("word_error_rate",),
    "ndcg": ("ndcg_score", "ndcg_cut", "ndcg@10"),
    "mrr": ("rr", "recip_rank"),
    "map": ("mean_average_precision", "coco_map"),
    "miou": ("mean_iou",),
    "pass_at_k": ("pass@k", "pass@1"),
    "pass_all_k": ("pass^k", "pass_hat_k"),
    "positive": ("pos_label",),
    "classes": ("labels",),
    "max_drop": ("tolerance", "threshold", "max_regression"),
    "max_error_rate": ("max_errors", "error_rate"),
    "until": ("expires", "expiry", "expires_on", "deadline"),
    "min_value": ("min", "floor"),
    "max_value": ("max", "ceiling"),
}
# Other metrics, whose names are one slip away from one of ours.
OTHERS = frozenset(
    {
        "micro_f1",
        "f1_micro",
        "smape",
        "msle",
        "rmsle",
        "tnr",
        "npv",
        "fdr",
    }
)


def other_names(name: str) -> list[str]:
    """Ours for another tool's name, or the others' for one of ours."""
    table = COLUMNS | _METRICS_AND_KEYS
    return [ours for ours, theirs in table.items() if name in theirs] + list(COLUMNS.get(name, ()))
