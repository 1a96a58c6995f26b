# For a Prefect server and workers that you run. mathtag must be installed where the worker runs.
#
#   prefect work-pool create mathtag --type process
#   MATHTAG_PROJECT=/srv/mathtag prefect deploy --prefect-file infra/prefect.yaml --all
#   prefect worker start --pool mathtag
#   prefect deployment run mathtag-backfill/backfill -p paths=/srv/archive.csv -p source=archive -p kind=problem
#
# Runs take API keys and MATHTAG_WEBHOOK_URL from the worker's environment. Prefect would store them if set here.
# It also stores a deployment run's parameters, so put no password or signed query in those.
name: mathtag

# There is no code to fetch. Without a step, the worker would look for the folder that `prefect deploy` ran in.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /

deployments:
  - name: nightly  # one name a project
    entrypoint: mathtag.flows.nightly
    parameters:
      project: "{{ $MATHTAG_PROJECT }}"  # an absolute path on the worker's machine
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW  # overdue runs do not queue up
    work_pool: &pool
      name: mathtag
      job_variables:
        env:  # Prefect is imported before mathtag can set these
          DO_NOT_TRACK: "1"
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"

  - name: backfill  # each run names its paths and source, and any flag of `mathtag backfill`
    entrypoint: mathtag.flows.backfill
    parameters:
      project: "{{ $MATHTAG_PROJECT }}"
    work_pool: *pool
