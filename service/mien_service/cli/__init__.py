"""The `mien` command. Its modules import heavy libraries only when a command runs."""

import click

from mien_service.cli import (
    activity,
    backup,
    capture,
    doctor,
    doors,
    enrol,
    evaluate,
    identify,
    keys,
    models,
    reconstruct,
    serve,
    subjects,
    train,
    watch,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="mien")
def main() -> None:
    """Enrol people's faces and identify them."""


main.add_command(enrol.enrol)
main.add_command(enrol.import_)
main.add_command(identify.identify)
main.add_command(identify.verify)
main.add_command(watch.watch)
main.add_command(capture.capture)
main.add_command(reconstruct.reconstruct)
main.add_command(subjects.subjects)
main.add_command(activity.arrivals)
main.add_command(activity.attendance)
main.add_command(activity.presence)

main.add_command(serve.serve)
main.add_command(doctor.doctor)
main.add_command(models.models)
main.add_command(doors.doors)
main.add_command(keys.keys)
main.add_command(backup.backup)
main.add_command(backup.restore)
main.add_command(backup.encrypt)

main.add_command(train.train)
main.add_command(evaluate.evaluate)
