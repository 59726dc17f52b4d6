// `perf_hooks`.
'use strict';

exports.performance = performance;
require('internal/support').lacks(exports, 'perf_hooks', 'PerformanceObserver createHistogram monitorEventLoopDelay');
