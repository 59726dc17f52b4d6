// A discrete-event simulation of ships and piers, in the old style: prototypes, linked queues and a heap of events.

function inherit(Child, Parent) {
  Child.prototype = Object.create(Parent.prototype);
  Child.prototype.constructor = Child;
}

function Happening(time) {
  this.time = time;
}

function Arrival(time) {
  Happening.call(this, time);
}
inherit(Arrival, Happening);

Arrival.prototype.happen = function (harbour) {
  var pier = harbour.quietestPier();
  pier.join({ arrived: this.time, cargo: 1 + harbour.below(80), next: null });
  if (pier.waiting === 1) harbour.schedule(new Departure(this.time + pier.first.cargo, pier));
  if (--harbour.expected > 0) harbour.schedule(new Arrival(this.time + harbour.below(8)));
};

function Departure(time, pier) {
  Happening.call(this, time);
  this.pier = pier;
}
inherit(Departure, Happening);

Departure.prototype.happen = function (harbour) {
  var pier = this.pier;
  harbour.timeInPort += this.time - pier.leave().arrived;
  if (pier.waiting > 0) harbour.schedule(new Departure(this.time + pier.first.cargo, pier));
};

function Pier() {
  this.first = this.last = null;
  this.waiting = 0;
}

Pier.prototype.join = function (ship) {
  if (this.waiting++ === 0) this.first = ship;
  else this.last.next = ship;
  this.last = ship;
};

Pier.prototype.leave = function () {
  var ship = this.first;
  this.first = ship.next;
  this.waiting--;
  return ship;
};

function Harbour(piers, ships) {
  this.piers = [];
  while (this.piers.length < piers) this.piers.push(new Pier());
  this.events = [];
  this.expected = ships;
  this.timeInPort = 0;
  this.seed = 1;
}

Harbour.prototype = {
  below: function (bound) {
    this.seed = (this.seed * 75 + 74) % 65537;
    return this.seed % bound;
  },

  quietestPier: function () {
    var best = this.piers[0];
    for (var i = 1; i < this.piers.length; i++) if (this.piers[i].waiting < best.waiting) best = this.piers[i];
    return best;
  },

  ships: function () {
    var count = 0;
    for (var i = 0; i < this.piers.length; i++) count += this.piers[i].waiting;
    return count;
  },

  schedule: function (event) {
    var events = this.events, at = events.length;
    events.push(event);
    for (; at > 0 && events[(at - 1) >> 1].time > event.time; at = (at - 1) >> 1) events[at] = events[(at - 1) >> 1];
    events[at] = event;
  },

  earliest: function () {
    var events = this.events, first = events[0], last = events.pop(), at = 0;
    if (events.length === 0) return first;
    for (var child = 1; child < events.length; at = child, child = 2 * at + 1) {
      if (child + 1 < events.length && events[child + 1].time < events[child].time) child++;
      if (events[child].time >= last.time) break;
      events[at] = events[child];
    }
    events[at] = last;
    return first;
  }
};

function benchmark() {
  var harbour = new Harbour(13, 15000), now = 0, shipHours = 0;
  harbour.schedule(new Arrival(0));
  while (harbour.events.length > 0) {
    var event = harbour.earliest();
    shipHours += harbour.ships() * (event.time - now);
    now = event.time;
    event.happen(harbour);
  }
  if (shipHours !== harbour.timeInPort) throw new Error("Little's law does not hold");
  var checksum = shipHours;
  if (checksum !== 745397) throw new Error("checksum " + checksum);
}
