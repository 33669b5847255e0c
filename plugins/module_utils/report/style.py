"""The page's style sheet."""

STYLE = """
:root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1a1f29;--soft:#5b6473;--rule:#e1e4ea;--data:#2f6fd0;
--good:#15703c;--good-bg:#e3f5e9;--bad:#bb2323;--bad-bg:#fdeaea;--warn:#855400;--warn-bg:#fdf1d6;--quiet-bg:#eceef2;
--shade0:#1f5fbf;--shade1:#5b93e0;--shade2:#a3c3f0;--shade3:#d6e4f8}
@media (prefers-color-scheme:dark){:root{--page:#0f1217;--card:#181c24;--ink:#e6e9ef;--soft:#9aa4b5;--rule:#2b313d;
--data:#6ea8ff;--good:#62d48d;--good-bg:#14301f;--bad:#ff8585;--bad-bg:#3b1a1c;--warn:#f0c05a;--warn-bg:#362a10;
--quiet-bg:#252b36;--shade0:#8dbbff;--shade1:#4f88dd;--shade2:#31588f;--shade3:#263c5e}}
*{box-sizing:border-box}
body{margin:0;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,sans-serif}
main{max-width:1120px;margin:auto;padding:24px 16px}
header,section{background:var(--card);border:1px solid var(--rule);border-radius:10px;padding:20px 24px;
margin-bottom:16px;overflow-wrap:anywhere}
header,section.warn{border-left:6px solid var(--tone)}
.good{--tone:var(--good);--wash:var(--good-bg)}.bad{--tone:var(--bad);--wash:var(--bad-bg)}
.warn{--tone:var(--warn);--wash:var(--warn-bg)}.quiet,.info{--tone:var(--soft);--wash:var(--quiet-bg)}
h1,h2,h3,p{margin:0}
h1{font-size:20px;font-weight:500}h1 b{color:var(--tone);font-size:32px;margin-right:10px}h1 small{font-size:20px}
h2{font-size:18px}h2 .badge{margin-left:6px;vertical-align:2px}h3{font-size:15px;margin-top:22px}
.soft{color:var(--soft);font-weight:400;font-size:13.5px}
.badge{background:var(--wash);color:var(--tone);border-radius:99px;padding:2px 9px;font-size:12.5px;font-weight:600;
white-space:nowrap}
pre,.prose{white-space:pre-wrap}
pre{background:var(--page);border-radius:6px;padding:10px 12px;margin:12px 0 0;font:13px/1.5 ui-monospace,monospace;
max-height:30em;overflow:auto}
.reason{margin-top:8px}
.remarks,dl{display:grid;grid-template-columns:max-content 1fr;gap:5px 14px;margin:14px 0 0;font-size:14px}
dt{color:var(--soft)}dd{margin:0;white-space:pre-wrap}.remarks dt{color:var(--tone);font-weight:600}
.scroll{overflow-x:auto;margin-top:12px}
table{border-collapse:collapse;width:100%;font-size:14px;overflow-wrap:normal}
th{color:var(--soft);font-size:12.5px;font-weight:600;text-align:left;white-space:nowrap}
th,td{padding:7px 16px 7px 0;border-bottom:1px solid var(--rule)}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
.name{font-weight:600;white-space:nowrap}.bound{white-space:nowrap}td.prose{overflow-wrap:anywhere;min-width:16em}
tr:target{background:var(--warn-bg)}
.gauge{display:block;width:120px;height:14px}.gauge .track{fill:var(--quiet-bg)}.gauge .value{fill:var(--tone)}
.gauge .tick{fill:var(--ink)}
.charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(400px,100%),1fr));gap:18px 28px;margin-top:22px}
figure{margin:0}figcaption{font-size:14px;margin-bottom:6px}figure svg{display:block;width:100%}
h3+.charts{margin-top:8px}
svg text{fill:var(--soft);font-size:11px}svg .grid{stroke:var(--rule)}svg .bar,svg .dot{fill:var(--data)}
svg .series{fill:none;stroke:var(--data);stroke-width:2;stroke-linejoin:round}svg .area{fill:var(--data);opacity:.12}
svg .missed{fill:var(--card);stroke:var(--bad);stroke-width:2}
line.limit{stroke:var(--bad);stroke-dasharray:5 4}line.mark{stroke:var(--ink);stroke-dasharray:2 3}
text.limit,text.mark{stroke:var(--card);stroke-width:3;paint-order:stroke}
svg text.limit{fill:var(--bad)}svg text.mark{fill:var(--ink)}
.maps{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(310px,100%),1fr));gap:14px 24px;margin-top:10px}
.maps .wide{grid-column:1/-1}.cells{display:flex;flex-wrap:wrap;gap:2px}
.cell{display:inline-block;width:15px;height:15px;border-radius:3px;background:var(--tone);color:var(--card);
font:700 12px/15px system-ui,sans-serif;text-align:center;text-decoration:none}
a.cell:hover{outline:2px solid var(--ink)}.cell.quiet{background:var(--wash);color:var(--tone)}
.shade0{--tone:var(--shade0)}.shade1{--tone:var(--shade1)}.shade2{--tone:var(--shade2)}.shade3{--tone:var(--shade3)}
.legend{display:flex;flex-wrap:wrap;gap:4px 16px;margin-top:12px;color:var(--soft);font-size:13px}
.legend span{display:flex;align-items:center;gap:6px}
details{margin-top:12px}summary{cursor:pointer;font-size:14px;font-weight:600}
footer{text-align:center}
@media (max-width:600px){header,section{padding:14px}.remarks,dl{grid-template-columns:1fr;gap:0}dd{margin-bottom:6px}}
"""
