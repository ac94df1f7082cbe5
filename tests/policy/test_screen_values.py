"""Card, bank and identity numbers and secrets. Secrets are made at run time, so that scanners find none here."""

import base64
import json
import random
import string

import pytest
from policy.test_screen_personal import findings

from supportcrawl.reasons import Reason

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


def noise(length, alphabet=ALNUM):
    return "".join(random.Random(length).choices(alphabet, k=length))


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, claims))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), noise(43)])


def pem(kind, body):
    return f"```\n-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n```"


WORD = "Tulip" + "!Harbour" + "42"

FINANCIAL = [
    "It was billed to card No.4539 1488 0343 6467 twice.",
    "Try 4539 - 1488 - 0343 - 6467 instead.",
    "Amex 3714 / 820391 / 57269",
    "Here it is: 5412 – 7534 – 8821 – 0947, and 318 on the back.",
    "`amount=20&card_number=4539+1488+0343+6467&cvc=318`",
    "My account number is 48201937.",
    "Her wages go into account 5520194837 from May.",
    "Send it to Lloyds 30-94-57, account 00918273.",
    "%B4539148803436467^ROUX/CAMILLE^290410100000000?",
    ";4539148803436467=29041011000012300000?",
    "Wire it to 021000021 / 4483920175.",
    "Pay the bond back to 12-3141-0488213-00.",
    "Remit to 0129938471, account name Folake Adebisi.",
    "The customer's card is 4539 1488 0343 6467, expiry 04/29.",
    "Use 4539-1488-0343-6467 for the renewal.",
    "Visa 4539148803436467 04/29",
    "Paid with 4539 1488 0343 6467 04/29 812.",
    "Booking 2291 4539 1488 0343 6467 card on file",
    "Amex 3714 820391 57269",
    "Card 5412 7534 8821 0947, CVV 318",
    "Karte: ４５３９ １４８８ ０３４３ ６４６７",
    "| Holder | Card |\n|---|---|\n| Finance | 4539148803436467 |",
    "[Pay](https://pay.example/?card=4539148803436467)",
    "Refund to DE44 5001 0517 5407 3249 31 by Friday.",
    "iban: de44500105175407324931",
    "Rekening NL05 INGB 0001 8473 92 graag.",
    "IBAN GB47 BARC 2038 4471 9283 05",
    "Routing number 021000021, account number 4483920175.",
    "Account 73920184, sort code 20-45-77.",
    "Send it to 20-45-77 73920184 (sort code and account).",
    "BSB 062-000 Acct 1844 9302",
    "| Bank | Routing | Account |\n|---|---|---|\n| First | 021000021 | 4483920175 |",
    "Her checking account is 88203917465.",
    "Wire to Chase, ABA 021000021, A/C 000483920175",
    "Transit 00412, institution 003, account 5528104",
    "Mastercard 5412753488210947 exp 11/27",
    "CC: 5425-2334-1187-6654 12/26 445",
    "Please charge 6011 4829 1736 5502 for the balance.",
    "Her debit card number is 4929 3817 4402 6615.",
    "Virement sur FR76 3000 4028 3700 0104 4829 173.",
    "Payroll goes to account 00918273 at Lloyds, sort 30-94-57.",
    "ACH details: 026009593 (routing), 385012947731 (account).",
]
IDENTITY = [
    "His resident registration number is 790412-1638254.",
    "The form gave the civil ID 284031507216.",
    "Isikukood: 48604172731",
    "Número de identidad 52.817.394",
    "`step=2&ssn=512%2D44%2D8903`",
    "He showed a Kenyan ID 28471936 at the gate.",
    "Agent: And your social? Caller: it is 613 27 4098",
    "Agent: What is your passport number?\n\nCaller: it is 548201937",
    "Filed under SS# 613274098.",
    "A-Number: A208-417-593",
    "Her tax number is 4820193756.",
    "The freelancer sent AFZPK7190K for the form.",
    "Checked S8412937D at the door.",
    "```\n5482039174GBR7903115M3104228<<<<<<<<<<<<<<02\n```",
    "SSN on the application reads 287 54 9913.",
    "His Medicare ID is 1EG4-TE5-MK72.",
    "SSN 512-44-8903",
    "His social security number is 512448903.",
    "Verified against 512-44-8903 on file.",
    "| Employee | SSN |\n|---|---|\n| 1041 | 512 44 8903 |",
    "National Insurance number: JK 48 29 13 C",
    "NHS number 943 476 5870",
    "SIN 130 692 544",
    "Passport number 548203917, expires 2031.",
    "Her passport (no. X4482913) was scanned at the desk.",
    "Driver's license: D4418-2290-3317",
    "DNI 48291736Q",
    "CPF 390.533.447-05",
    "Codice fiscale: BLLMRC62L05F205T",
    "Steuer-ID 36 574 261 809",
    "Numéro de sécurité sociale : 2 95 10 99 126 111 93",
    "BSN 284719365",
    "PESEL 44051401359",
    "Personnummer 880320-0016",
    "Aadhaar 4918 2736 4509",
    "CURP BOXW310820HNERXN09",
    "身份证号码:360426199101010071",
    "TFN 648 203 917",
    "Medicare number 2448 29137 1",
    "Her national ID is 29804153400218.",
    "Tax ID (SSN): 512 44 8903",
    "NI no. JK482913C",
    "Applicant reference JK 48 29 13 C was checked with HMRC.",
    "Licence number MORGA753116SM9IJ was shown.",
    "Passport: C01X00T47",
    "DL# F2554418 (California)",
    "PAN: BKXPR4821L",
    "Social: 447 82 1093",
]
SECRETS = [
    "Open the vault with the passphrase *amber ladder 19 Walrus*.",
    "The passphrase for the backup disk is velvet otter climbs chimney.",
    'The guest password is "purple cactus river".',
    "Passordet til skriveren er " + "fjell" + "rev2981.",
    "Kata sandi untuk akun admin adalah " + "kucing" + "7hitam.",
    "Mật khẩu của máy chủ là " + "hoasen" + "8315.",
    "A szerver jelszava: " + "barack" + "58fa",
    "`user=ops&password=" + "Tulip%21Harbour42`",
    f"Connect over SSH as deploy, then `{WORD}` when prompted.",
    f"ops@harbor.example:{WORD}",
    f'`define("DB_PASSWORD", "{WORD}");`',
    f"`<apiKey>{noise(32)}</apiKey>`",
    f"The two-step seed of the shared account, should anybody have to set up a new phone, is {noise(32, UPPER)}",
    "The PIN for the van's fuel card is 5831.",
    "The gate opens with 5831.",
    "TOTP seed for the shared admin: " + noise(32, UPPER),
    "```\nadmin:$2y$10$" + noise(53) + "\n```",
    "```\nmachine ftp.harbor.example login deploy password " + "gravelpitchfork\n```",
    f"Shared account: design@harbor.example / {WORD}",
    "The wifi is Harbor-Staff and you get on with " + "tigerlily88",
    pem("RSA PRIVATE" + " KEY", noise(64) + "\n" + noise(63)),
    pem("OPENSSH PRIVATE" + " KEY", noise(70)),
    pem("PGP PRIVATE" + " KEY BLOCK", "Version: 2\n\n" + noise(64)),
    '`"private_key": "-----BEGIN PRIVATE' + " KEY-----\\n" + noise(64) + '\\n"`',
    "Use " + "AKIA" + noise(16, UPPER),
    "aws_secret_access_key = " + noise(40),
    "Clone with " + "ghp" + "_" + noise(36),
    "github" + "_pat_" + noise(22) + "_" + noise(59),
    "glpat" + "-" + noise(20),
    "xoxb" + "-2048193746-4418229031-" + noise(24),
    "Post to https://hooks.slack" + ".com/services/T04K2QX9A/B07M3RZ1C/" + noise(24),
    "sk" + "_live_" + noise(24),
    "sk" + "-proj-" + noise(48),
    "AIza" + noise(35),
    "SG" + "." + noise(22) + "." + noise(43),
    "npm" + "_" + noise(36),
    "Session: " + jwt(sub="u_8841", role="admin"),
    "```\ncurl -H 'Authorization: Bearer " + noise(32) + "' https://api.harbor.example\n```",
    "Authorization: Basic " + base64.b64encode(f"ops:{WORD}".encode()).decode(),
    f"`postgres://billing:{WORD}@db.internal:5432/prod`",
    f"`mongodb+srv://app:{noise(14)}@cluster0.mongodb.net`",
    f"Server=sql1;User Id=sa;Password={WORD};",
    f"AccountName=harbor;AccountKey={noise(86)}==",
    f"The admin password is {WORD}.",
    f"The password for the staging dashboard is `{WORD}`",
    f"Log in as root with password {WORD} and restart.",
    f"We changed the shared password to {WORD} on Monday.",
    f"Login: ops / {WORD}",
    "The staff wifi password is " + '"bluegiraffe' + 'sings".',
    "Password: " + "summer" + "2024",
    f"Das Passwort für den Router lautet {WORD}",
    f"Le mot de passe est : {WORD}",
    f"La contraseña del servidor es {WORD}",
    f"管理者のパスワードは {WORD} です。",
    f"| System | User | Password |\n|---|---|---|\n| CRM | admin | {WORD} |",
    f"```\nexport DB_PASSWORD='{WORD}'\n```",
    f"```\nmysql -u root -p{WORD} shop\n```",
    f"```\ncurl -u deploy:{WORD} https://ci.harbor.example\n```",
    f'```\n{{"clientSecret": "{noise(32)}"}}\n```',
    f"```\nTWILIO_AUTH_TOKEN={noise(32, HEX)}\n```",
    f"Our production API key is {noise(32, HEX)}.",
    f"[Report](https://api.harbor.example/r?access_token={noise(30)})",
    "The alarm code for the server room is 48213.",
    "Recovery phrase: " + "ribbon canal oyster velvet manage tunnel " + "absorb pilot gravity lemon sketch orbit",
    f"Use the shared account (user: helpdesk, pass: {WORD}).",
    f"SSH in as deploy, the password's {WORD}",
    f"Sign in with admin@harbor.example and {WORD} as the password.",
    f'<add key="SmtpPassword" value="{WORD}" />'.join("``"),
    f"```\nredis://:{noise(20)}@cache.internal:6379\n```",
    f"```\nsecret_key_base: {noise(64, HEX)}\n```",
    f"Paste this key into the field: {noise(40)}",
    f"The webhook signing secret is:\n\n```\n{noise(32)}\n```",
    f"```\nsmtp_pass = {WORD}\n```",
    f"Root creds: root:{WORD}",
    "The PIN for the company card is 7391.",
    "The combination to the safe is 14-32-08.",
    f"```\nSECRET_KEY='{noise(50, HEX + '!@#^&*()')}'\n```",
    f"The VPN shared secret is {WORD}.",
    f"Example request:\n\n```\ncurl -H 'X-Api-Key: {noise(36)}' https://api.harbor.example\n```",
    f'`Client("AC{noise(32, HEX)}", "{noise(32, HEX)[::-1]}")`',
    "`postgres://app:" + "sunflower@db.internal/app`",
]
HARMLESS = [
    "Seasons: 2021 - 2022 - 2023 - 2024",
    "Ports 4000 - 4100 - 4200 - 4300 are open.",
    "The ratio is 0.4539148803436467 on every card.",
    "A passphrase protects private keys.",
    "The passphrase is never sent anywhere.",
    "Your password is valid 90 days.",
    "The passphrase is used during key generation.",
    'Under Password "Require strong passwords" is ticked.',
    "`name=Jane+Doe&email=jane%40example.com&plan=basic`",
    "[Search](https://help.example/find?name=export+report&page=2)",
    "Have your account number ready and ring 0161 496 0100.",
    "Enter your account number, such as 48201937, as it is printed on the bill.",
    "Our tax ID is 94-3271845.",
    "Our customer service number is 0161 496 0100.",
    "Company identification number: 08812345.",
    "Choose a number between 1000000 and 9999999.",
    "Sign in to QuickBooks2023, then open the file.",
    "Log in and enter the promo code Summer2025 at checkout.",
    "Connect to the Wi-Fi named HarborGuest24.",
    f"[Privacy](https://shop.example/go?location=https://shop.example/privacy&token={noise(40, HEX)})",
    "In test mode, pay with the test card 4242 4242 4242 4242.",
    "| Brand | Number |\n|---|---|\n| Visa | 4111 1111 1111 1111 |\n| Amex | 3782 822463 10005 |",
    "Card 4000 0000 0000 9995 is declined, and 5555 5555 5555 4444 succeeds.",
    "The card ending in 6467 is shown as **** **** **** 6467.",
    "Tracking number 9400 1118 9922 3197 4284 90",
    "The snapshot id is 4539148803436467.",
    "An IBAN looks like DE44 5001 0517 5407 3249 31.",
    "Enter the IBAN without spaces: DE89370400440532013000.",
    "Our routing number is 021000021.",
    "Routing number 110000000 and account number 000123456789 always succeed.",
    "Your AWS account 111122223333 and account 763104351884 hold the images.",
    "Enter your SSN as 123-45-6789 or XXX-XX-XXXX.",
    "A National Insurance number has two letters, six digits and a letter: QQ 12 34 56 C.",
    "Passport applications: call 0300 222 0000.",
    "Part 512-44-8903 fits all models.",
    "VAT number GB 448 2913 07, company number 04482913.",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "aws_secret_access_key = " + "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
    "Set `API_KEY=your_api_key_here` or `token: <YOUR_TOKEN>`.",
    "sk" + "_live_" + "x" * 24,
    "pk" + "_live_" + noise(24),
    pem("RSA PRIVATE" + " KEY", "..."),
    pem("CERTIFICATE", noise(64)),
    "ssh-ed25519 " + noise(68),
    "Token: " + jwt(sub="1234567890", name="John Doe"),
    "`postgres://user:password@localhost/db` or `mysql://app:${DB_PASSWORD}@db/shop`",
    "Your password is case-sensitive. The password must be 12 characters long.",
    "The password is stored as PBKDF2-SHA256, and passwords are AES-256 encrypted.",
    "Avoid a weak password like Summer2024! or Password123.",
    "```\npassword = os.environ['DB_PASSWORD']\ntoken = get_token_for_user2(request)\n```",
    "```\nPASSWORD = 'mypassword'\nsecret = 'changeme123'\n```",
    f"Commit {noise(40, HEX)} has the checksum {noise(64, HEX)}.",
    f'```\n{{"NextToken": "{noise(40)}", "public_key": "{noise(44)}"}}\n```',
    "The default PIN is 0000; change it to something other than 1234.",
    f"For example:\n\n```\nCREATE USER ann WITH PASSWORD '{WORD}';\n```",
    f"1. Edit the file.\n\n   ```\n   password: {WORD}\n   ...\n   ```",
    "Remove the key: ssh_host_ed25519_key.pub, and see the [key format](https://docs.example/library/ms724889).",
    "```\nroot@server's password:\nXML_ERROR_INVALID_TOKEN\nXML_ERROR_JUNK_AFTER_DOC_ELEMENT\n```",
    "The view password_reset_confirm_uidb36 is gone. [Paper](https://dl.acm.org/doi/10.1145/2422436.2422439)",
    "Gift card 6035 7102 4418 2290 has twenty digits on the back.",
    "Error code 48213 means that the door is open.",
]


@pytest.mark.parametrize(
    ("reason", "markdown"),
    [(Reason.FINANCIAL_DATA, case) for case in FINANCIAL]
    + [(Reason.IDENTITY_NUMBER, case) for case in IDENTITY]
    + [(Reason.SECRET, case) for case in SECRETS],
)
def test_real_values_are_found(reason, markdown):
    assert reason in {finding.reason for finding in findings(markdown)}


@pytest.mark.parametrize("markdown", HARMLESS)
def test_examples_and_look_alikes_pass(markdown):
    assert findings(markdown) == ()


@pytest.mark.parametrize(
    ("markdown", "known"),
    [
        ("Pay invoices to DE44 5001 0517 5407 3249 31.", "de44500105175407324931"),
        ("Pay invoices to sort code 20-45-77, account 73920184.", "20-45-77 73920184"),
    ],
)
def test_a_policys_own_account_passes(markdown, known):
    assert findings(markdown)
    assert findings(markdown, [known]) == ()
