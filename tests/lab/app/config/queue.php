<?php

return [
    'default' => env('QUEUE_CONNECTION'),
    'connections' => [
        'sync' => ['driver' => 'sync'],
        'database' => [
            'driver' => 'database',
            'table' => 'jobs',
            'queue' => 'default',
            'retry_after' => 90,
        ],
        'redis' => [
            'driver' => 'redis',
            'queue' => 'default',
            'retry_after' => 90,
        ],
        'redis-long' => [
            'driver' => 'redis',
            'queue' => 'long',
            'retry_after' => 900,
        ],
    ],
    'failed' => ['driver' => 'database-uuids', 'database' => 'main', 'table' => 'failed_jobs'],
];
