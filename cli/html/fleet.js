// The page of `headroom nodes`. The map shows every node that matches, and the table the first of them.
const MOST_ROWS = 100;
const AGENT_STATES = {STALE: 'stale agent', MISSING: 'no agent', UNREADABLE: 'unreadable report'};

const accountOf = (node, name) => node.resources.find(account => account.name === name);
const findingsOf = node => node.report?.findings ?? [];
const remarksOf = node => [node.agentEvicted ? 'evicted agent' : AGENT_STATES[node.agent],
  ...new Set(findingsOf(node).map(each => each.id))].filter(Boolean).join(', ');
// A stale agent's figures are no longer the node's.
const figuresOf = node => node.agent === 'STALE' ? undefined : node.report;
const toneOf = node => node.agentEvicted ? 'CRITICAL'
  : figuresOf(node)?.findings[0]?.severity ?? (node.agent === 'FRESH' ? 'OK' : 'UNKNOWN');

function memoryLeft(node) {
  const account = accountOf(node, 'memory');
  if (!known(account?.requested)) return undefined;
  return (figuresOf(node)?.memory?.correctedAllocatableBytes ?? account.allocatable) - account.requested;
}

// Each has a title, a value to sort by, and, for a number, its spelling.
const COLUMNS = [
  ['Node', node => node.name],
  ['Pool', node => node.pool || undefined],
  ['CPU left', node => accountOf(node, 'cpu')?.left, millis],
  ['Exclusive CPUs', node => figuresOf(node)?.cpu?.exclusiveCpusNow, String],
  ['Lost CPUs', node => figuresOf(node)?.cpu?.lostCpus, String],
  ['Memory left', memoryLeft, bytes],
  ['Writable', node => figuresOf(node)?.storage?.writableBytes, bytes],
  ['Pressure in', node => node.secondsToPressure, duration],
  ['Findings', node => remarksOf(node) || undefined],
];

function sortedBy(nodes, [, valueOf, spell], direction) {
  const compare = spell ? (a, b) => a - b : new Intl.Collator('en', {numeric: true}).compare;
  const keyed = nodes.map(node => [valueOf(node), node]);
  keyed.sort(([a], [b]) => known(a) && known(b) ? direction * compare(a, b) : known(b) - known(a));
  return keyed.map(([, node]) => node);
}

function groupView(group) {
  return el('article', {class: `card finding ${group.severity}`},
    el('h3', {}, badge(group.severity), `${group.id} ${group.workload ?? ''} `,
      el('span', {class: 'dim'}, `on ${countOf(group.nodes.length, 'node')}`)),
    el('p', {}, el('b', {}, 'Fix: '), prose(group.fix)),
    el('details', {class: 'dim'}, el('summary', {}, 'Nodes'), group.nodes.join(', ')));
}

function nodesView(all) {
  const columns = COLUMNS.filter(([, valueOf]) => all.some(node => known(valueOf(node))));
  const words = new Map(all.map(node => [node,
    [node.name, node.pool, remarksOf(node), ...findingsOf(node).map(each => each.pod)].join(' ').toLowerCase()]));
  const filter = el('input', {type: 'search', placeholder: 'Filter by node, pool, finding or pod', 'aria-label': 'Filter'});
  const map = el('div', {class: 'map', style: `--side: ${all.length > 1000 ? 8 : 16}px`});
  const count = el('p', {class: 'dim', id: 'count'});
  const body = el('tbody', {});
  const heads = columns.map(([title]) => el('th', {}, el('button', {}, title)));
  let ordered = all;

  function draw() {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    const nodes = ordered.filter(node => wanted.every(word => words.get(node).includes(word)));
    map.replaceChildren(...nodes.map(node => el('span',
      {class: `tile ${toneOf(node)}`, title: `${node.name} ${remarksOf(node)}`, 'data-node': node.name})));
    body.replaceChildren(...nodes.slice(0, MOST_ROWS).map(node => el('tr', {class: toneOf(node)},
      columns.map(([title, valueOf, spell = String]) => el('td', title === 'Findings' ? {class: 'toned'} : {},
        known(valueOf(node)) && spell(valueOf(node)))))));
    count.textContent = `${nodes.length.toLocaleString('en')} of ${countOf(all.length, 'node')}` +
      (nodes.length > MOST_ROWS ? `. The table has the first ${MOST_ROWS}.` : '.');
  }

  filter.addEventListener('input', draw);
  map.addEventListener('click', event => {
    filter.value = event.target.dataset.node ?? filter.value;
    draw();
  });
  heads.forEach((head, index) => head.addEventListener('click', () => {
    const ascending = head.getAttribute('aria-sort') !== 'ascending';
    for (const other of heads) other.removeAttribute('aria-sort');
    head.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
    ordered = sortedBy(all, columns[index], ascending ? 1 : -1);
    draw();
  }));
  draw();
  const tones = [['CRITICAL', 'critical'], ['WARNING', 'warning'], ['INFO', 'information'], ['OK', 'no findings'],
    ['UNKNOWN', 'no fresh report']].filter(([tone]) => all.some(node => toneOf(node) === tone));
  return el('div', {class: 'card'}, filter, map, legend(tones.map(([tone, text]) => [{class: `tile ${tone}`}, text])),
    count, el('div', {class: 'scroll'}, el('table', {}, el('thead', {}, el('tr', {}, heads)), body)));
}

function showFleet(fleet) {
  const MOST_GROUPS = 10;
  if (fleet.unknown) return show('The nodes could not be listed', [], el('p', {}, prose(fleet.unknown)));
  const totals = fleet.totals;
  const rest = fleet.findings.slice(MOST_GROUPS);
  show(countOf(totals.nodes, 'node'),
    [`${totals.nodesWithFindings} with findings`, `${totals.staleAgents} stale`, `${totals.missingAgents} without an agent`,
      totals.lostCpus > 0 && `${countOf(totals.lostCpus, 'CPU')} lost`],
    section('findings', 'Findings', fleet.findings.slice(0, MOST_GROUPS).map(groupView), rest.length > 0 &&
      el('details', {}, el('summary', {}, countOf(rest.length, 'more finding')), rest.map(groupView))),
    section('nodes', 'Nodes', fleet.nodes.length > 0 && nodesView(fleet.nodes)),
    section('notes', 'Notes', list(fleet.notes)));
}

if (data.fleet) showFleet(data.fleet);
