// The page of `headroom report`.
function fixView(fix, index) {
  const commands = data.commands[fix.summary] ?? [];
  return [
    el('p', {}, el('b', {}, index === 0 ? 'Fix: ' : 'Or: '), prose(fix.summary)),
    commands.length > 0 && el('pre', {}, commands.join('\n')),
    fix.sideEffects.map(effect => el('p', {class: 'dim'}, prose(effect))),
  ];
}

function findingView(finding) {
  const fixes = finding.fixes.length > 0 ? finding.fixes : [{summary: finding.fix, sideEffects: []}];
  return el('article', {class: `card finding ${finding.severity}`},
    el('h3', {}, badge(finding.severity), `${finding.id} ${finding.pod ?? ''}`,
      finding.since && el('span', {class: 'dim'}, ` since ${instant(finding.since)}`)),
    el('p', {}, prose(finding.message)),
    el('div', {class: 'dim'}, list(finding.evidence.filter(line => !finding.message.includes(line)))),
    fixes.filter(fix => fix.summary).map(fixView));
}

function restartView(preview) {
  if (!preview) return null;
  return el('div', {class: 'card'},
    el('p', {}, `An edit of the kubelet's configuration waits for its restart. The verdict on it is ${preview.verdict}.`),
    list(preview.reasons.map(reason => `${reason.message} ${reason.fix ?? ''}`)),
    preview.newFindings.map(findingView));
}

function cpusIn(cpuList = '') {
  return cpuList.split(',').filter(Boolean).flatMap(range => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({length: last - first + 1}, (_, index) => first + index);
  });
}

function coresView(cpu) {
  if (!cpu?.numa.length) return null;
  const shared = [{class: 'free'}, 'shared pool'];
  const owners = new Map();
  const kinds = [];
  const give = (cpus, look, name) => {
    if (cpus.length === 0) return;
    const kind = [look, name];
    kinds.push(kind);
    for (const id of cpus) owners.set(id, kind);
  };
  give(cpusIn(cpu.reservedCpus), {class: 'kept'}, 'reserved');
  give(cpusIn(cpu.lostCpus), {class: 'lost'}, 'free, but lost to Guaranteed pods');
  // These hues keep clear of the red and the green that the other kinds have.
  cpu.assignments.forEach((each, index) => give(cpusIn(each.cpus),
    {class: 'owned', style: `--hue: ${190 + index * 49 % 130}`}, `${each.pod} ${each.container}`));
  const cpuView = id => {
    const [look, name] = owners.get(id) ?? shared;
    return el('span', {...look, class: `cpu ${look.class}`, title: `CPU ${id}: ${name}`}, String(id));
  };
  return [
    el('div', {class: 'grid'}, cpu.numa.map(numa => el('div', {class: 'card'},
      el('h3', {}, `NUMA node ${numa.id}`,
        known(numa.freeCpus) && el('span', {class: 'dim'}, ` · ${numa.freeCpus} of ${countOf(numa.cpus, 'CPU')} free`)),
      el('div', {class: 'cores'}, numa.cores.map(core => el('div', {class: 'core'}, cpusIn(core).map(cpuView))))))),
    legend([shared, ...kinds]),
  ];
}

function accountView(account) {
  const amount = value => amountOf(account.name, value);
  const share = value => `${Math.min(100 * Math.max(Number(value), 0) / Number(account.capacity), 100)}%`;
  const parts = [
    ...account.deductions.map(each => ['kept', each.amount, each.reason]),
    ...known(account.requested) ? [['taken', account.requested, 'requested'], ['free', account.left, 'left']]
      : [['free', account.allocatable, 'allocatable']],
  ];
  const kept = account.capacity - account.allocatable;
  const used = known(account.used) ? [['used', account.used, 'used']] : [];
  return el('div', {class: 'account'},
    el('h3', {}, account.name, el('span', {class: 'dim'}, ` · capacity ${amount(account.capacity)}, allocatable ` +
      amount(account.allocatable))),
    el('div', {class: 'bar'},
      parts.map(([look, value]) => value > 0 && el('span', {class: look, style: `width: ${share(value)}`})),
      used.map(([look, value]) => el('span', {class: look,
        style: `left: ${share(kept)}; width: ${share(Math.min(value, account.allocatable))}`}))),
    legend([...parts, ...used].map(([look, value, name]) => [{class: look}, `${amount(value)} ${name}`])));
}

// Time runs from the oldest reading to where the forecast meets the threshold.
function chartOf(signal, forecast) {
  const [width, top, bottom, left] = [480, 10, 110, 62];
  const points = [...signal.course.map((value, index) => [-signal.courseAges[index], Number(value)]),
    [0, Number(signal.available)]];
  const start = points[0][0];
  const ahead = forecast?.secondsToThreshold ?? 0;
  const end = Math.min(1.15 * ahead, -3 * start);
  const highest = 1.1 * Math.max(...points.map(([, value]) => value), signal.softThreshold ?? 0, signal.threshold ?? 0, 1);
  const x = seconds => left + (width - left) * (seconds - start) / (end - start);
  const y = value => bottom - (bottom - top) * value / highest;
  const level = (look, value) => svg('line', {class: look, x1: left, x2: width, y1: y(value), y2: y(value)});
  const label = (text, atX, atY, anchor) => svg('text', {x: atX, y: atY, 'text-anchor': anchor}, text);
  const goal = signal.available - forecast?.room;
  const at = seconds => `${x(seconds ?? ahead)},${y(goal)}`;
  return svg('svg', {viewBox: `0 0 ${width} 130`, role: 'img', 'aria-label': `The course of ${signal.name}`},
    level('axis', 0), label('0', left - 6, bottom + 4, 'end'),
    level('axis', highest), label(amountOf(signal.name, Math.round(highest)), left - 6, top + 4, 'end'),
    signal.softThreshold > 0 && level('soft', signal.softThreshold),
    signal.threshold > 0 && level('threshold', signal.threshold),
    ahead > 0 && known(forecast.room) && [
      svg('polygon', {class: 'range',
        points: `${x(0)},${y(signal.available)} ${at(forecast.earliestSeconds)} ${at(forecast.latestSeconds)}`}),
      svg('line', {class: 'forecast', x1: x(0), y1: y(signal.available), x2: x(ahead), y2: y(goal)}),
    ],
    svg('polyline', {class: 'course', points: points.map(([seconds, value]) => `${x(seconds)},${y(value)}`).join(' ')}),
    label(`${duration(-start)} ago`, left, 126, 'start'), label('now', x(0), 126, x(0) > width - 20 ? 'end' : 'middle'));
}

function signalView(signal) {
  const amount = value => amountOf(signal.name, value);
  const alerts = [['pressure', signal.pressure], ['eviction', signal.eviction], ['exhaustion', signal.exhaustion]]
    .filter(([, forecast]) => forecast?.alert && forecast.secondsToThreshold > 0);
  const state = signal.met ? 'The threshold is met.'
    : alerts.map(([name, forecast]) => `${name} in ${duration(forecast.secondsToThreshold)}`).join(', ');
  return el('div', {class: 'card signal'},
    el('h3', {}, `${signal.name} `, el('span', {class: `toned ${signal.met ? 'CRITICAL' : 'WARNING'}`}, state)),
    el('p', {class: 'dim'}, `${amount(signal.available)} of ${amount(signal.capacity)}`,
      known(signal.threshold) && el('span', {}, ' · ', el('span', {class: 'toned CRITICAL'}, 'threshold'),
        ` ${amount(signal.threshold)}`),
      known(signal.softThreshold) && ` · soft threshold ${amount(signal.softThreshold)}`),
    signal.courseAges[0] > 0 && chartOf(signal, alerts[0]?.[1]),
    signal.drivers.length > 0 && el('p', {}, `Driven by ${signal.drivers.join(', ')}.`),
    state && signal.evictionOrder.length > 0 && el('p', {}, `Evicted first: ${signal.evictionOrder[0]}.`));
}

const episodeRow = episode => [
  instant(episode.started),
  episode.ended ? duration((Date.parse(episode.ended) - Date.parse(episode.started)) / 1000) : 'still on',
  el('b', {class: `toned ${episode.critical ? 'CRITICAL' : 'WARNING'}`}, episode.id),
  [episode.pod && el('b', {}, `${episode.pod} `), prose(episode.message)],
];

const incidentRow = incident => [
  instant(incident.started), incident.signal,
  incident.culprit ?? [...incident.drivers, ...incident.hostGrowth].join(', '),
  incident.evicted.join(', ') + (incident.moreEvicted ? ` and ${incident.moreEvicted} more` : ''),
];

function showNode(report) {
  const machine = report.topology;
  const failed = report.sources.filter(source => source.state === 'FAILED');
  show(report.nodeName || 'This node',
    [report.time && instant(report.time), report.kubernetesVersion && `Kubernetes ${report.kubernetesVersion}`,
      machine?.cpus && `${countOf(machine.cpus, 'CPU')}, ${countOf(machine.cores, 'core')}`],
    section('findings', 'Findings', report.findings.map(findingView), restartView(report.afterRestart)),
    section('unread', 'Could not be read', list(failed.map(source => `${source.name}: ${source.detail}`))),
    section('cores', 'Cores', coresView(report.cpu)),
    section('accounts', 'From capacity to what is left', report.resources.length > 0 &&
      el('div', {class: 'card'}, report.resources.filter(account => account.capacity > 0).map(accountView))),
    section('signals', 'Eviction signals', report.signals.length > 0 &&
      el('div', {class: 'grid'}, report.signals.map(signalView))),
    section('timeline', 'Timeline', tableOf(['From', 'For', 'Finding', ''], report.timeline.map(episodeRow).reverse())),
    section('incidents', 'Pressure',
      tableOf(['From', 'Signal', 'Cause', 'Evicted'], report.incidents.map(incidentRow).reverse())),
    section('notes', 'Notes', list(report.notes)),
    section('not-checked', 'Not checked', list(report.notChecked)));
}

if (data.report) showNode(data.report);
