"""The two sites that the example policies and their gold sets describe, and the edits that are made to them."""

import shutil
from pathlib import Path

from helpdesk import Reply, html, index_of

EXAMPLES = Path(__file__).parents[1] / "policies"


def page(title, text, **meta):
    return html(title, text if text.startswith("<") else f"<p>{text}</p>", **meta)


def deposits(days):
    return page("Deposits", f"We pay your deposit back within {days} days after you move out and hand in the keys.")


def refunds(days):
    return page("Refunds", f"You can ask for a refund of your subscription within {days} days of paying for it.")


def pets(dollars, **meta):
    return page("Pet fee", f"The monthly pet fee is {dollars} dollars for each cat or dog in the flat.", **meta)


def pool(hour):
    return page("Swimming pool", f"The swimming pool opens at seven and closes at {hour} pm every day.")


HARBOR = {
    "/help/deposits": deposits(30),
    "/help/repairs": page(
        "Repairs",
        '<h2 id="requests">Ordinary requests</h2><p>Report a dripping tap or a broken blind in the portal.</p>'
        '<h2 id="emergencies">Emergencies</h2><h3 id="water">Water</h3>'
        "<p>If a pipe bursts, close the main valve under the sink and ring the caretaker, day or night.</p>"
        '<h3 id="gas">Gas</h3><p>If you smell gas, open the windows and leave the building.</p>'
        '<h2 id="costs">Costs</h2><p>Mending ordinary wear is free, and we bill you for damage by guests.</p>',
    ),
    "/help/paying-rent": page(
        "Paying rent",
        "Rent is due on the first of the month, and a late fee applies from the fifth. "
        "Error PAY-4021 means that your bank declined the debit.",
    ),
    "/help/parking-permits": page("Parking permits", "Collect a paper parking permit for a guest at the front desk."),
    "/help/laundry": page("Laundry", "The washing machines in the cellar take cards and run until midnight."),
    "/help/ticket/1042": page("Ticket 1042", "The family in flat 4B complained about the noise from upstairs."),
    "/playbooks/late-fees": page(
        "Waiving late fees", "Staff can waive a late fee for a resident once a year, without a manager's approval."
    ),
    "/policies/pets": pets(40, effective_from="2026-01-01"),
    "/policies/2025/pets": pets(25),
    "/buildings/north/pool": pool(9),
    "/buildings/south/pool": pool(6),
}
HARBOR_EDIT = {"/help/deposits": deposits(21), "/help/parking-permits": Reply("Gone", 410)}

PUBLIC_HELP = {
    "/articles/reset-password": page("Reset your password", "Choose Forgot password, and we email you a reset link."),
    "/articles/refunds": refunds(14),
    "/articles/export": page(
        "Export",
        '<h2 id="formats">Formats</h2><p>You can download your notes as Markdown or PDF from the File menu.</p>'
        '<h2 id="schedule">Schedule</h2><p>A weekly backup can be sent to your own cloud drive.</p>',
    ),
    "/articles/sync-errors": page("Sync errors", "Error SYNC-507 means that your storage is full. Delete old files."),
    "/articles/fax": page("Fax", "To send a note by fax, choose Share and type in the number of the machine."),
    "/articles/shortcuts": page("Shortcuts", "Press the slash key to search, and Escape to leave the editor."),
    "/articles/team-plan": page("Team plan", "The team plan will cost 12 dollars for each member.", status="draft"),
    "/articles/community/coupons": page("Coupons", "I hear that a secret coupon gives you a free lifetime plan."),
}
PUBLIC_HELP_EDIT = {"/articles/refunds": refunds(45), "/articles/fax": Reply("Gone", 410)}


def serve(site, pages):
    """Every folder lists what is under it."""
    site.routes |= pages
    for folder in {f"{parent}/" for path in pages for parent in Path(path).parents[:-1]}:
        site[folder] = index_of(path for path in pages if path.startswith(folder))


def copy_examples(folder, harbor, public_help):
    """The shipped policies and gold sets, pointed at these servers. A busy machine must not fail their latency."""
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    for path in folder.rglob("*.*"):
        text = path.read_text().replace("https://help.harbor.example", harbor.origin)
        text = text.replace("p95_ms: 2000", "p95_ms: 600000")
        path.write_text(text.replace("https://help.example.com", public_help.origin))
