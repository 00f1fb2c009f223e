<?php

return [
    'default' => env('CACHE_DRIVER'),
    'prefix' => env('APP_NAME').'_cache',
    'stores' => [
        'file' => ['driver' => 'file', 'path' => storage_path('framework/cache')],
        'database' => ['driver' => 'database', 'table' => 'cache', 'lock_lottery' => [0, 100]],
        'redis' => ['driver' => 'redis'],
    ],
];
