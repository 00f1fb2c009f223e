<?php

return [
    'default' => 'main',
    'connections' => [
        'main' => ['url' => env('DATABASE_URL')],
    ],
    'redis' => [
        'client' => env('REDIS_CLIENT', 'phpredis'),
        'options' => ['prefix' => env('REDIS_PREFIX', env('APP_NAME').'_database_')],
        'default' => [
            'host' => env('REDIS_SOCKET'),
            'port' => 0,
            'database' => env('REDIS_DB', 0),
            'password' => env('REDIS_PASSWORD'),
        ] + (env('REDIS_CLIENT') === 'predis' ? ['scheme' => 'unix', 'path' => env('REDIS_SOCKET')] : []),
    ],
];
