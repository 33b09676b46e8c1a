"""A review team's day through a generated client, on the three files of the data set yelp."""

import csv
import os
from pathlib import Path

from cutwise_client import AuthenticatedClient, models, types
from cutwise_client.api.checks import checked, create_check
from cutwise_client.api.graphs import upload_graph
from cutwise_client.api.labels import add_labels, list_labels, withdraw
from cutwise_client.api.log import export_events
from cutwise_client.api.reports import explain, regret, scores_csv
from cutwise_client.api.review import claim, leases, queue, release
from cutwise_client.api.rounds import reveal
from cutwise_client.api.sessions import create_session

client = AuthenticatedClient("http://127.0.0.1:8000", token=os.environ["CUTWISE_API_KEY"])


def call(route, *ids, **given):
    reply = route.sync(*ids, client=client, **given)
    if isinstance(reply, models.Problem):
        raise RuntimeError(reply.detail)
    return reply


def review(work):
    for lease in call(claim, id, body=work).items:
        call(reveal, id, body=models.Reveal(lease.node, verdicts[lease.node]))


names = "edges.csv.gz", "attributes.csv.gz"
files = [types.File(Path(name).read_bytes(), name) for name in names]
graph = call(upload_graph, body=models.GraphUpload(file=files[0], attributes=files[1]))
settings = {"graph": graph.id, "classes": ["genuine", "spammer"], "where": {"kind": "account"}}
id = call(create_session, body=models.NewSession.from_dict(settings)).id
rows = list(csv.reader(Path("labels.csv").read_text().splitlines()))[1:]
history, verdicts = rows[:200], dict(rows[200:])
call(add_labels, id, body=models.RevealMany(history))

first, second = call(claim, id, body=models.Claim(class_="spammer", count=2)).items
why = call(explain, id, body=models.Explain(first.node, limit=3))
call(release, id, body=models.Release(second.node))
print(len(call(leases, id).items), "lease is open")
call(reveal, id, body=models.Reveal(first.node, verdicts[first.node]))
call(withdraw, id, body=models.Withdraw(first.node))
review(models.Claim(class_="spammer", count=50))
likeliest = call(queue, id, class_="spammer").items[0].probabilities["spammer"]

check = call(create_check, id, body=models.NewCheck(size=30, blind=True))
review(models.Claim(check=check.id, count=30))
low, high = call(checked, id, check.id).shares["spammer"]

print(call(regret, id).rounds, "rounds,", len(call(list_labels, id, limit=500).items), "labels")
print(call(scores_csv, id).splitlines()[0])
print(len(call(export_events, id).payload.readlines()), "lines in the log")
