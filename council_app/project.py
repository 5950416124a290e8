"""`Project` is the Python interface. Its methods are the functions that the commands call."""

from council_app import (
    explaining,
    finishing,
    promotion_gate,
    releasing,
    report,
    running,
    splitting,
    status,
    tables,
)
from council_app.audits import gold_audit
from council_app.data import (
    changes,
    exclusions,
    exports,
    imports,
    label_pairs,
    labels,
    rater_renames,
    removal,
    rework,
)
from council_app.detectors import (
    challenge,
    inference,
    refinement,
    scores,
    selection,
)
from council_app.detectors import prediction_runs as runs
from council_app.raters import comparing, ranking
from council_app.report import feedback
from council_app.reviewing import answers, invites, question_queue
from council_app.running import calibration, redaction
from council_app.workspace import Workspace


class Project(Workspace):
    """`Project("folder")` opens a project; `Project.init("folder")` starts one if need be."""

    import_paths = imports.import_paths
    import_cases = imports.import_cases
    estimate = running.estimate
    run = running.run
    add_judge = running.add_judge
    remove_judge = running.remove_judge
    list_judges = running.list_judges
    check_judges = running.check_judges
    calibrate = calibration.calibrate
    suggest_pairs = label_pairs.suggest
    status = status.status
    explain = explaining.explain
    gold = exports.gold
    table = tables.table
    export = exports.export
    export_rework = rework.export_rework
    split = splitting.split

    list_raters = ranking.list_raters
    rater_feedback = feedback.write_feedback
    compare = comparing.compare

    rename_label = labels.rename_label
    labels = labels.list_labels
    rename_rater = rater_renames.rename_rater
    exclude_rater = exclusions.exclude_rater
    include_rater = exclusions.include_rater
    remove_images = removal.remove_images
    history = changes.list_changes

    challenge = challenge.challenge
    release = releasing.release
    diff = releasing.diff
    report = report.write

    add_predictions = runs.add
    infer = inference.infer
    prediction_runs = runs.list_runs
    score = scores.score
    evaluate_images = scores.evaluate_images

    audit_gold = gold_audit.audit_gold
    audit_recall = gold_audit.audit_recall
    audit_results = gold_audit.audit_results
    close_audit = gold_audit.close_audit
    gate = promotion_gate.gate

    refine = refinement.refine
    select = selection.select
    redact = redaction.redact

    questions = question_queue.open_questions
    next_questions = question_queue.next_questions
    question_progress = question_queue.question_progress
    answer = answers.answer
    answer_all = answers.answer_all
    undo_answers = answers.undo_answers
    finish = finishing.finish
    invite = invites.invite
    revoke_invite = invites.revoke_invite
    invitees = invites.invitees
