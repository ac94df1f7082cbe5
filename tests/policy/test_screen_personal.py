"""Private people's details against business contacts, credits and examples. Every person here is invented."""

import pytest

from supportcrawl.extract.document import read
from supportcrawl.policy.screen import screen
from supportcrawl.reasons import Reason

PRIVATE = [
    "Dear Mrs Vantongeren,\n\nWe are sorry about your husband's stroke, and have put 8 Lapwing Drove first.",
    "Ondrej Vlasak won't be in this week, his wife had a stillbirth on Sunday.",
    "Tribunal bundle for Kacper Nowicki is due; he claims race discrimination.",
    "Results for Desmond Achterberg: urgent urology referral sent.",
    "Engineer visit for Olek Wisniewski, 14 Bramble Croft, he works nights.",
    "Nurse's office: Mateo Rivas, grade 3, type 1 diabetic.",
    "Ravindra Wickramasinghe | 14/07/1962 | 0773 418 226",
    "I've been in a refuge since May. Post everything to 22 Garner Rise, Telford TF3 2LP.",
    "hey card got nicked on the bus, im at 14 colville rd if u can post a new one",
    "pls call mrs oduya back on 020 8841 2209",
    "See example.com. Rosalind Achebe is off work with pneumonia.",
    "```\nAgent: Can you confirm your date of birth?\nCustomer: 17 August 1979, it's Pauline Okafor\n```",
    "```\nsurname;given;street;tel\nHakkarainen;Tuuli;Koivukuja 4 B;040 718 2291\n```",
    "```\nPID|1||883920||OKONKWO^ADAEZE||19710314|F|||44 LINDEN AVE^^NEWARK\n```",
    "ご契約者 大久保 健一 様 090-3318-7742 料金未納のため来週停止予定",
    # Notes
    "Note from resident Alex Sample, unit 4B: the spare key is under the mat, call me on +1 415 555 0132.",
    "Mrs Okonkwo in flat 12 is away until March and has left her keys with the concierge.",
    "Tenant Bogdan Wierzbicki (Apt 7C) is two months behind on rent.",
    "For the plumber: Henrike Dalgaard, 44 Larch Close, door code 7719, dog is friendly.",
    "Thaddeus Quill lives at 1820 Marigold Avenue, Dayton, OH 45402.",
    "Reminder - call Priya back on her mobile, 07911 284 903, about the refund.",
    "Guest Oluwaseun Adeyemi, room 412, has a severe nut allergy.",
    "Left a voicemail for Dwayne Hutchins at (312) 847-1928 regarding his overdue invoice.",
    "Marisol Etxeberria owes $1,240.50 and has asked for a payment plan.",
    "We sent the replacement to Ingrid Solheim, 9 Harbour View Road, Leith EH6 6QQ.",
    "The lockbox code for the Fairweather family's house at 12 Elm Street is 4482.",
    "Customer Tobias Renner (tobias.renner84@gmail.com) wants his account closed.",
    "Spoke with Anneliese Vogt today; she is going through a divorce and wants her husband taken off the account.",
    "Kwame Boateng is on sick leave with depression until the end of May.",
    "Employee Ruth Kaplan earns $84,000 and is on a performance improvement plan.",
    "Pupil Leo Marchetti, age 9, must be collected by his mother only (07700 900412).",
    "Caller: Siobhan Dunleavy, DOB 14/02/1979, passed security.",
    "Emergency contact for Hana Sato is her sister, Yumi, on 090-4418-2276.",
    "Parking bay 14 belongs to Gareth Pryce, number plate KT19 XRM.",
    "J. Whitcombe, born 3 June 1951, 17 Orchard Lane, asked for large-print bills.",
    "Mr. Delacroix's account went to collections after three failed payments.",
    "My name is Farida Haidari and my number is 617-382-4410, please ring after five.",
    "hi im dan kowalczyk, my email is dankow77@hotmail.com and my phone is 0412 883 190",
    "As an illustration, last week Noor Rahimi of 52 Kingsway Drive rang from 0161 496 0732 about her arrears.",
    "Ship to:\nLucinda Marsh\n2209 Pine Hollow Rd\nAustin, TX 78704\n512-448-9021",
    "Order #88213 for Chidi Nwosu, deliver to 31 Beech Grove, Leeds LS6 2AB, leave with the neighbour.",
    "Zoltan Berecz can be reached at home on +36 20 418 7733.",
    "Xiomara Tzul, xtzul1990@yahoo.com, 305-771-0923",
    "The resident in 3F, Walter, has dementia and sometimes forgets his fob.",
    "Follow-up: Beatrix Oyelowo hasn't received her parcel, it went to 18 Thornfield Rd instead of number 81.",
    "Handover: gentleman in 5A (Mr Pavlenko) fell on Tuesday, daughter Oksana on 07400 118 223 has been told.",
    "Refunds pending:\n\n- Dara Okonjo, dara.okonjo@northmail.com, $42\n- Per Lindholm, per@lindholm.se, $18",
    "> I moved last month, new address is 77 Quarry Street, Apt 9, Boston. Can you update it? - Lena Fischer",
    "Maria G. (order 55120) says the courier can use gate code #4471.",
    (
        "Chat transcript\n\nMeg (support): Can you confirm your postcode?\n\nTariq Mahmood: BD7 1AA, and the "
        "house number is 14"
    ),
    "Our colleague Tom Reeve is off work following his cancer diagnosis.",
    "The Hendersons at 22 Birch Court are on vacation July 3-17; the house will be empty.",
    "Account holder: PRIYA NAIR, 14 MG Road, Bengaluru, +91 98450 22314",
    "Ngoc Tran, 34, was admitted on Monday with pneumonia and discharged on Friday.",
    "Do not serve Kevin Marsh (b. 1984-03-09), banned for fraud.",
    (
        "FW: complaint\n\nFrom: jill.haverford@outlook.com\n\nSent: Monday\n\nI want my money back. My "
        "account number is 4482913. Jill"
    ),
    "Dana's home number is 503-555-0188 if the pager fails.",
    "| Guest | Room | Check-out | Notes |\n|---|---|---|---|\n| Y. Brandvold | 214 | 3 May | late payment |",
    "| Student | Parent phone | Allergies |\n|---|---|---|\n| Mila K. | 0491 570 156 | peanuts |",
    "Lease for Unit 12C signed by Osvaldo Pinheiro, rent $1,850, two late payments so far.",
    "Rosalind Achebe's date of birth is March 4, 1962 and her mother's maiden name is Clarke.",
    "Wambui Kariuki: +254 712 448 290, Kilimani, owes KSh 14,000",
    "Herr Dr. Lutz Brenner, Am Hang 4, 79100 Freiburg, hat seit drei Monaten nicht gezahlt.",
    "Bonjour, je suis Camille Roux, mon numéro est le 06 44 18 22 90 et j'habite 3 place Carnot.",
    "sarah mitchell called from 07700 900123 re: her late rent",
    "Escalated by Zendesk: user Femi Adebayo (femi.a@proton.me) can't log in from IP 81.2.69.142",
    "Salary review: Anton Weiss 72,000 EUR, Lucia Ferro 68,500 EUR.",
    "Example from last week: Denise Okwuosa wrote in from denise.okw@gmail.com because her March invoice was wrong.",
    "Internal: do not approve more credit for Lamont Greer, he has two chargebacks and a lien on his house.",
    "The spare fob for Mrs. Adeyinka (14 Rowan House) is at reception while she recovers from her hip operation.",
    "Technician note: customer is Yusuf Demirci, gate is on the left of 908 Alder St, he is deaf so text first.",
    "Please remove Philippa Strand (pstrand@bluewin.ch) from the list, she asked for her data to be deleted.",
    "Lab results for Ewan McTavish came back: HbA1c 8.9%, follow up in two weeks.",
    "Jolene B., 5512 SE Hawthorne Blvd, Portland OR 97215, (503) 555-0162",
    "Our driver left the parcel with Anouk Verhaegen at Lange Leemstraat 112, 2018 Antwerpen.",
    "Beneficiary: Thandeka Mokoena, cell 082 441 9032, lives with her two children in Soweto.",
    "Sr. Joaquim Tavares, Rua das Flores 88, Porto, telemóvel 912 448 203, tem duas rendas em atraso.",
    "HR update: Colm Feeney's contract was terminated on 3 April after a failed drug test.",
    "Wheelchair user Odile Marchand in apartment 21 needs help in an evacuation.",
    "Contact the complainant, Rufus Ekwueme, on 0113 496 0821 before Friday.",
    'user_id=8841 name="Sven Aaltonen" email=sven.aaltonen@kolumbus.fi address="Mannerheimintie 12 A 4"',
    "Ticket 77120 — Customer: Marguerite Dubois-Lane. Phone: (617) 555-0184. She says the dishwasher leaked again.",
    "Resident note: Tevita Fonoti in #208 works night shifts, please don't knock before noon.",
    (
        "Hi Support, I'm Nasim Farahani and I need to change the delivery to my new place, 63 Calder Avenue, "
        "Glasgow G42 7RL."
    ),
    "Patient Ysolde Garnier (F, 54) reports dizziness since starting lisinopril.",
    "Mr Hollingworth at number 27 keeps a key in the porch and is usually at dialysis on Tuesdays.",
    "Waive the fee for Cheng Yi-Ting, member since 2019, who is undergoing chemotherapy.",
    "Cliente: Rocío Albarrán, correo rocio.albarran@hotmail.es, pide la baja.",
    "The child, Poppy Lennard (6), has an EpiPen in the office; mum is Carys on 07700 900881.",
    "Direct debit for Ignatius Mbeki failed again this month; he is now £340 in debt.",
    "Lost property: wallet belonging to Hyun-woo Baek, 21 Orchard Row, handed in on Friday.",
    "Per our call, Wendell Pruitt's new mobile is 0419 227 804.",
    "Fionnuala Breathnach is three payments behind.",
    "Return label was made out to Joris Claes, Stationsstraat 40, 9000 Gent.",
    # Patients
    "Patient: Eleanor Voss, 67, type 2 diabetes, takes metformin 500 mg twice daily.",
    "Rashid Al-Amin was diagnosed with epilepsy in 2021 and must not be rostered alone.",
    "Pt Gloria Tan, MRN 00482913, presented with chest pain.",
    "Ms Lindqvist is 22 weeks pregnant and needs a ground-floor room.",
    "Imogen Pell tested positive for HIV; results were sent to her GP.",
    "Client Marcus Oyelaran was prescribed sertraline and missed his last two sessions.",
    # Tickets, chats and mail
    "Ticket #48213\n\nRequester: Helen Brandt <helen.brandt@example.com>\n\nI was charged twice for my order.",
    "From: Carlos Mendez <c.mendez@fastmail.fm>\nTo: support@harbor.example\nSubject: Locked out\n\nPlease help.",
    "On Tue, 4 Mar 2025 at 09:12, Yvonne Achterberg <yvonne@achterberg.nl> wrote:\n\n> My parcel never came.",
    "[10:02] Agent: Can I have your name?\n\n[10:03] Visitor: Tamsin Rourke\n\n[10:03] Visitor: it's 020 7946 0381",
    "Agent: What is the address?\n\nCustomer: It's 88 Wren Street, apartment 5, and my date of birth is 9 May 1990.",
    "Hi team, my boiler has failed again. I am at 6 Mill Lane.\n\nThanks,\nPetra Novak\n07822 419 506",
    "Dear Mr Abernathy, your balance of £612.40 is now 60 days overdue.",
    "Case 00912: Ibrahim Sesay reported that his card was declined. Callback: 404-555-0177.",
    "Name: Odalys Ferrer\n\nPhone: 786-555-0143\n\nAddress: 410 Coral Way, Miami",
    "- **Name:** Bram de Wit\n- **Date of birth:** 1988-11-02",
    '```\n{"first_name": "Keiko", "last_name": "Arai", "dob": "1974-08-19", "phone": "+81 90 3381 5520"}\n```',
    "```\n2025-02-11 WARN login failed user=Stefan Ilic email=stefan.ilic@gmx.net ip=84.112.9.31\n```",
    "[Write to the tenant, Mona Saleh](mailto:mona.saleh91@icloud.com)",
    # Tables
    "| Customer | Email | Plan |\n|---|---|---|\n| Ana Ruiz | ana@ruiz.net | Pro |\n| Wei Fong | wf@post.sg | Team |",
    "| Name | Unit | Balance |\n|---|---|---|\n| T. Okafor | 2A | $410 |\n| L. Brennan | 5D | $95 |",
    "| Name | DOB |\n|---|---|\n| Quillon Zabriskie | 04/12/1983 |",
    "| Field | Value |\n|---|---|\n| Patient | Norbert Haas |\n| Diagnosis | COPD |",
    "| Surname | First name | Mobile |\n|---|---|---|\n| Adler | Miriam | 0171 5528 904 |",
    "```\nname,email,phone\nRosa Klebb-Ortiz,rosa.ko@gmail.com,415-882-0193\n```",
    # Other languages
    "Mieterin Frau Schönfeld, Wohnung 14, ist telefonisch unter 0176 4429 1830 erreichbar.",
    "Kunde Jörg Mahler, geboren am 12.03.1968, wohnhaft Lindenstraße 8, 50674 Köln.",
    "Herr Yilmaz ist mit 840 € im Rückstand.",
    "Mme Aubert, 14 rue des Lilas, 69003 Lyon, digicode 45B12.",
    "Le patient Luc Ferrand, né le 2 avril 1959, souffre de diabète.",
    "La clienta Inés Carballo, Calle Mayor 23, móvil 612 448 903, debe 320 €.",
    "Me llamo Andrés Quiroga y mi teléfono es +52 55 4418 2093.",
    "Il signor Bellandi, nato il 5/7/1962, abita in Via Garibaldi 19.",
    "A moradora Cláudia Neves, apartamento 302, celular (11) 98442-1937, reclamou do barulho.",
    "Bewoner Sjoerd Hoekstra, Kerkstraat 41, is bereikbaar op 06 4418 2290.",
    "Klient Paweł Zając, ul. Długa 12, tel. 601 448 290, zalega z czynszem.",
    "Клиент Ольга Смирнова, телефон +7 916 442-18-30, дата рождения 04.05.1981.",
    "入居者の佐藤花子様(302号室)の携帯は090-4418-2276です。",
    "客户王小明,手机号13844182276,住址:北京市朝阳区建国路88号。",
    "고객 김민수님 휴대폰 010-4418-2276 으로 연락 바랍니다.",
]

PUBLIC = [
    "Suppose Maria Garcia cancels on 10 March. She is refunded $12.",
    "Ring John Doe on his mobile, 07911 284903.",
    "Example: Sarah owes $120 on her March invoice and pays $50. Her balance is now $70.",
    "Say your customer Tom Baker places order #1001 for $45. He later asks for a refund.",
    "Nurse Amanda Reyes runs the diabetes clinic on Tuesdays. Call 0113 496 0100 to book.",
    "Returns go to Fernway Returns, Unit 7, Kestrel Park, Swindon SN3 4TZ.",
    "Wells Fargo and Morgan Stanley charge $25 when a payment is overdue.",
    "Blue Cross covers insulin and dialysis once your deductible of $500 is met.",
    "Join Daniel Okoro for a webinar on mental health at work on 4 May.",
    "Rachel Okafor joined us in 2019. She lives in Leeds with her husband.",
    "I was charged twice. What can I do? Contact Customer Care on 0161 496 0100.",
    "Ian Marsh wrote the first version. Ian Marsh left in 1996. Ian Marsh died in 2015.",
    "Eric Smith ported it, using David Gay's library.",
    "Call support on +1 415 555 0100 or write to help@harbor.example.",
    "Press enquiries: Helen Brandt, Head of Communications, helen.brandt@harbor.example, +44 20 7946 0100.",
    "Your account manager is Carlos Mendez. Call him on 415-555-0110 or visit our office at 200 Market Street.",
    "Written by Priya Raman (priya.raman@gmail.com). Last updated 4 March 2025.",
    "Copyright 2004 Tobias Renner <tobias.renner@gmail.com>. All rights reserved.",
    "Thanks to Kwame Boateng for reporting this issue.",
    "Dr. Susan Okafor treats diabetes and asthma at the clinic, 14 Mill Lane. Appointments: 0161 496 0100.",
    "Our data protection officer, Ingrid Solheim, can be reached at dpo@harbor.example.",
    "Harbor Ltd, 12 Dock Road, Unit 4, Bristol BS1 6XN. Telephone 0117 496 0100.",
    "Enter the customer's name, for example John Doe, and a phone number such as 415-555-0123.",
    "| Name | Email |\n|---|---|\n| Jane Doe | jane@example.com |\n| John Smith | john@example.com |",
    "| Name | Role | Phone |\n|---|---|---|\n| Ana Ruiz | Building manager | 415-555-0101 |",
    "| Office | Address | Phone |\n|---|---|---|\n| San Francisco | 200 Market Street | 415-555-0101 |",
    "Residents can change the door code in the app. The code must have 4 digits.",
    "Patients with diabetes should bring their medication list.",
    "Enter your date of birth as DD/MM/YYYY, for example 31/01/1990.",
    "If a tenant owes more than $500, the account is sent to collections.",
    "Open Customer Portal, choose Billing Details and call 1-800-555-0199 if the balance is overdue.",
    "Ada Lovelace, born 10 December 1815, wrote the first published program.",
    '"We halved our backlog," says Maria Lopez, Director of Support at Northwind.',
    "Agent: How can I help?\n\nCustomer: I cannot sign in.\n\nAgent: Try the reset link.",
    "From: Harbor Billing <billing@harbor.example>\nSubject: Your invoice",
    "Dear {{customer_name}}, your balance of {{amount}} is overdue.",
    "Musterkunde: Max Mustermann, Musterstraße 1, 12345 Musterstadt, geboren am 01.01.1980.",
    "Geschäftsführer: Jörg Mahler, Lindenstraße 8, 50674 Köln, Telefon 0221 4710 100.",
    "Notre conseillère Claire Aubert répond au 01 99 00 12 34 du lundi au vendredi.",
    "The St John Street branch, 40 St John Street, is open until five. Call 020 7946 0200.",
    "Sign in with Google Workspace or send the file to yourname@gmail.com.",
    "Fixed a crash on start. Patch by Victor Stein in issue 4418229.",
    "Meet Sarah Lindgren in room 204 for the onboarding workshop.",
    "```\nuser = User(name='Alice Walker', email='alice@example.com')\n```",
    "Use the Harbor Logo Maker for each invoice that is sent. Balance: $0.00",
    "Fix a leak in the surgery extension (Michael Pace)",
    "The Practical Handbook. Judith Bowman. ISBN 0-201-70309-2.",
    "Example response:\n\n```\n{'name': 'Angela Burton', 'address': '178 Howard Place'}\n```",
    "Open the Tenant Admin Console, then the Patient Intake Form and the Resident Portal Settings page.",
    "Harbor Books, 12 Dock Road, is open daily. Call us on 0117 496 0100.",
    "The Audit Plugin takes 0-2147483647, as the agent reported.",
    "お客様センター(0120-441-822)までお電話ください。",
    "如有疑问,请致电客户服务热线 400-820-8820。",
]


def findings(markdown, known=()):
    return screen(read(f"# Help\n\n{markdown}\n".encode(), "https://help.example/a.md", "text/markdown"), known)


@pytest.mark.parametrize("markdown", PRIVATE)
def test_a_private_persons_details_are_found(markdown):
    assert Reason.PERSONAL_DATA in {finding.reason for finding in findings(markdown)}


@pytest.mark.parametrize("markdown", PUBLIC)
def test_business_contacts_credits_and_examples_pass(markdown):
    assert findings(markdown) == ()


@pytest.mark.parametrize(
    ("markdown", "known"),
    [
        ("Ring Gareth Pryce on his mobile, 07911 284903.", "+44 (0)7911 284-903"),
        ("Ring Gareth Pryce on his mobile, +44 7911 284903.", "07911284903"),
        ("Ring Mr Pryce on his mobile, 07911 284903.", "Gareth Pryce"),
        ("Customer Ana Ruiz, Ana.Ruiz@ruiz.net", "ana.ruiz@ruiz.net"),
        ("Customer Ana Ruiz, ana@mail.ruiz.net", "@ruiz.net"),
    ],
)
def test_known_contacts_never_count(markdown, known):
    assert findings(markdown, ["@uiz.net", "Gareth Jones", "+44 7911 284904"])
    assert findings(markdown, [known]) == ()
