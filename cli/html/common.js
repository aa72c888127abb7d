// What both pages draw with. Every name enters the page as a text node or an attribute's value, never as markup.
'use strict';
const data = JSON.parse(document.getElementById('data').textContent);
const main = document.querySelector('main');

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const known = value => value !== undefined;
const countOf = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
const instant = time => time.slice(0, 16).replace('T', ' ') + ' UTC';
const millis = amount => amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;

function bytes(amount) {
  let size = Number(amount);
  if (Math.abs(size) < 1024) return `${size} B`;
  for (const unit of ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']) {
    size /= 1024;
    if (Math.abs(size) < 1024) return `${size.toFixed(Math.abs(size) < 10 ? 2 : Math.abs(size) < 100 ? 1 : 0)} ${unit}`;
  }
}

function duration(seconds) {
  const units = [[86400, 'd'], [3600, 'h'], [60, 'm'], [1, 's']];
  const whole = Math.max(Math.round(seconds), 0);
  const first = units.findIndex(([length]) => whole >= length);
  if (first === -1 || first === 3) return `${whole}s`;
  const [[large, largeName], [small, smallName]] = units.slice(first);
  const rest = Math.floor(whole % large / small);
  return Math.floor(whole / large) + largeName + (rest ? String(rest).padStart(2, '0') + smallName : '');
}

function amountOf(name, amount) {
  if (name === 'cpu') return millis(amount);
  const isSize = /^(memory|allocatableMemory|ephemeral-storage|hugepages-|\w+fs\.available)/.test(name);
  return isSize ? bytes(amount) : Number(amount).toLocaleString('en');
}

// Messages mark what is to be typed with backticks.
const prose = text => text.split('`').map((part, index) => index % 2 ? el('code', {}, part) : part);
const badge = severity => el('span', {class: `badge ${severity}`}, severity);
const list = lines => lines.length > 0 && el('ul', {}, lines.map(line => el('li', {}, prose(line))));
const section = (id, title, ...content) =>
  content.flat().some(Boolean) && el('section', {id}, el('h2', {}, title), content);
const legend = entries => el('div', {class: 'legend'},
  entries.map(([look, text]) => el('span', {}, el('i', look), text)));
const tableOf = (heads, rows) => rows.length > 0 && el('div', {class: 'card scroll'}, el('table', {},
  el('tr', {}, heads.map(head => el('th', {}, head))),
  rows.map(row => el('tr', {}, row.map(cell => el('td', {}, cell))))));

function show(title, subtitle, ...sections) {
  document.title = `${data.verdict}: ${title}`;
  main.replaceChildren();
  fill(main, {}, [
    el('h1', {}, badge(data.verdict), title),
    el('p', {class: 'dim'}, [...subtitle, `Headroom ${data.version}`].filter(Boolean).join(' · ')),
    sections,
  ]);
}
